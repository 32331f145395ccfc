import { workerSource } from "./code-worker.macro.ts" with { type: "macro" };

export const WORKER_URL = URL.createObjectURL(new Blob([workerSource()], { type: "text/javascript" }));
