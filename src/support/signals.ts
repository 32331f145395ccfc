/** Aborts on the first Ctrl-C or SIGTERM. `npm start` passes a terminal's signal on, so repeats mean nothing. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => stop.abort());
  return stop.signal;
}
