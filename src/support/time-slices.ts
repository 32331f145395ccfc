// Promises that never wait for I/O all run in one turn of the event loop, so twenty deploys at once would keep calls
// waiting for the sum of their work. Such work asks here between its steps.

const SLICE_MS = 1;
/** A call needs several turns of the event loop. In this time it can have them all, and so meets one slice at most. */
const REST_MS = 2;
const RECENT_MS = 100;

const waiting: (() => void)[] = [];
let sliceBegan: number | undefined;
let lastCallAt = Number.NEGATIVE_INFINITY;

/** While calls keep coming, a slice that was used up is followed by a rest. `time` is a `performance.now()`. */
export function noteCallAt(time: number): void {
  lastCallAt = time;
}

/** Resolves at once while this turn's slice lasts. After that, one caller goes on in each slice. */
export function letCallsPass(): Promise<void> | undefined {
  sliceBegan ??= beginSlice();
  if (performance.now() - sliceBegan < SLICE_MS) return undefined;
  return new Promise((resolve) => waiting.push(resolve));
}

function beginSlice(): number {
  const began = performance.now();
  setImmediate(() => {
    const now = performance.now();
    if (now - began >= SLICE_MS && now - lastCallAt < RECENT_MS) setTimeout(passOn, REST_MS);
    else passOn();
  });
  return began;
}

function passOn(): void {
  const next = waiting.shift();
  sliceBegan = next && beginSlice();
  next?.();
}
