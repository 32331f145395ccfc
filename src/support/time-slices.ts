// Promises that never wait for I/O all run in one turn of the event loop, so twenty deploys at once would keep calls
// waiting for the sum of their work. Such work asks here between its steps.

const SLICE_MS = 1;

const waiting: (() => void)[] = [];
let sliceBegan: number | undefined;

/** Resolves at once while this turn's slice lasts. After that, one caller goes on in each turn of the event loop. */
export function letCallsPass(): Promise<void> | undefined {
  sliceBegan ??= beginSlice();
  if (performance.now() - sliceBegan < SLICE_MS) return undefined;
  return new Promise((resolve) => waiting.push(resolve));
}

function beginSlice(): number {
  setImmediate(() => {
    const next = waiting.shift();
    sliceBegan = next && beginSlice();
    next?.();
  });
  return performance.now();
}
