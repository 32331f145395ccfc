// The routes' types bring the server's files into this program, where the DOM's globals hide Bun's.

interface Worker {
  ref(): void;
  unref(): void;
}

declare module "node:stream/web" {
  interface ReadableStream<R> {
    getReader(): never;
    pipeThrough(): never;
    tee(): never;
  }
}
