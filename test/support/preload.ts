import { afterAll } from "bun:test";
import fc from "fast-check";
import { removeScratch } from "./files.ts";

fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });

afterAll(removeScratch);
