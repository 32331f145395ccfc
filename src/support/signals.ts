/** Aborts on the first Ctrl-C or SIGTERM. Repeats are ignored, because `npm start` forwards the terminal's signal. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => stop.abort());
  return stop.signal;
}
