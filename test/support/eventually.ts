/** Runs the assertions until they hold, and fails with their last complaint if they never do. */
export async function eventually<T>(check: () => T | Promise<T>, patienceMs = 30_000): Promise<T> {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await Bun.sleep(25);
    }
  }
}

/** For a state that lasts once it is reached. The longer it has waited, the less often it asks, which spares a busy cluster. */
export function inTheEnd<T>(check: () => Promise<T>, patienceMs: number): Promise<T> {
  const started = Date.now();
  const pause = () => Bun.sleep(Math.min((Date.now() - started) / 10, 500));
  return eventually(() => pause().then(check), patienceMs);
}
