// Node carries its own modules compiled, but V8 takes that code only while all its flags have their defaults.
import { setFlagsFromString } from "node:v8";

const SEMI_SPACE = "--max-semi-space-size=";

/** The heap already has its size, which this does not change. */
export function useDefaultFlags(): void {
  setFlagsFromString(`${SEMI_SPACE}0`);
}

/** The heaps of a function's worker threads are sized by the flag too. */
export function restoreFlags(): void {
  const given = process.execArgv.find((option) => option.startsWith(SEMI_SPACE));
  if (given) setFlagsFromString(given);
}
