/** A function's answer that is still being produced. */
export class StreamedResponse extends Response {
  /** It is true while the next part is awaited from the function, and false while the caller is the slow one. */
  readonly isWaiting: () => boolean;

  constructor(
    body: ReadableStream<Uint8Array>,
    init: ResponseInit,
    readonly ended: Promise<unknown>,
  ) {
    const reader = body.getReader();
    let isWaiting = false;
    const relayed = new ReadableStream<Uint8Array>({
      async pull(controller) {
        isWaiting = true;
        const read = await reader.read().catch(() => undefined);
        isWaiting = false;
        // This cuts the caller's connection. It has no reason, which Bun would print among the log's lines of JSON.
        if (!read) controller.error();
        else if (read.done) controller.close();
        else controller.enqueue(read.value);
      },
      cancel: () => reader.cancel().catch(() => {}),
    });
    super(relayed, init);
    this.isWaiting = () => isWaiting;
  }
}
