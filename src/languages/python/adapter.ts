import { foldAdapter } from "#runtimes/python/source.macro.ts" with { type: "macro" };

export const adapterSource: string = foldAdapter();
