/** Lets the calls of one consumer run side by side, or one of them alone. */
export class Turns {
  readonly #running = new Map<Promise<unknown>, { hadCompany: boolean }>();
  /** Resolves when the last call that is to run alone has ended. */
  #exclusive: Promise<void> | undefined;

  async together<T>(work: () => Promise<T>): Promise<{ result: T; hadCompany: boolean }> {
    while (this.#exclusive) await this.#exclusive;
    const turn = { hadCompany: this.#running.size > 0 };
    for (const other of this.#running.values()) other.hadCompany = true;
    const running = work();
    this.#running.set(running, turn);
    const result = await running.finally(() => this.#running.delete(running));
    return { result, hadCompany: turn.hadCompany };
  }

  alone<T>(work: () => Promise<T>): Promise<T> {
    const running = Promise.allSettled([this.#exclusive, ...this.#running.keys()]).then(work);
    const ended = Promise.allSettled([running]).then(() => {
      if (this.#exclusive === ended) this.#exclusive = undefined;
    });
    this.#exclusive = ended;
    return running;
  }
}
