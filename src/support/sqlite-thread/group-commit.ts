import type { Statement, Value } from "./thread.ts";

interface Pending extends Statement {
  resolve(rows: never[]): void;
  reject(error: unknown): void;
}

/** The statements that arrive during one commit share the next, so that many writers wait for the disk once. */
export class GroupCommit {
  #pending: Pending[] = [];
  #isCommitting = false;

  constructor(private readonly commit: (statements: Statement[]) => Promise<never[][]>) {}

  /** Resolves once the statement is on disk. A failure undoes and fails its whole group. */
  write<Row>(sql: string, ...values: Value[]): Promise<Row[]> {
    const { promise, resolve, reject } = Promise.withResolvers<Row[]>();
    this.#pending.push({ sql, values, resolve, reject });
    if (!this.#isCommitting) setImmediate(() => void this.#commitAll());
    this.#isCommitting = true;
    return promise;
  }

  async #commitAll(): Promise<void> {
    while (this.#pending.length > 0) {
      const group = this.#pending;
      this.#pending = [];
      try {
        const results = await this.commit(group.map(({ sql, values }) => ({ sql, values })));
        for (const [index, { resolve }] of group.entries()) resolve(results[index] ?? []);
      } catch (error) {
        for (const { reject } of group) reject(error);
      }
    }
    this.#isCommitting = false;
  }
}
