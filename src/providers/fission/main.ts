import { serve } from "#terraform-plugin/index.ts";
import { provider } from "./provider.ts";

serve(provider);
