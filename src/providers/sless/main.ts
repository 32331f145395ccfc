import { serve } from "#terraform/index.ts";
import { provider } from "./provider.ts";

serve(provider);
