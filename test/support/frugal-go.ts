/**
 * Variables for the tools that are written in Go. The tests keep every core busy, so a second thread only adds
 * wake-ups, and memory is cheaper than collecting it. The benchmarks run the tools as users do.
 */
export const FRUGAL_GO = process.env.NODE_ENV === "test" ? { GOMAXPROCS: "1", GOGC: "400" } : {};
