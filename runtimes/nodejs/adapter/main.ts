/**
 * What the runtime loads in place of the user's code. It always loads, even if the user's code does not.
 * It runs on Node 20 and later, with nothing but Node's own modules.
 */
import { fileURLToPath } from "node:url";
import { startAdapter } from "./start.ts";

export const { handler, report } = await startAdapter(fileURLToPath(import.meta.url));
