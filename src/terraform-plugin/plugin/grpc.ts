import type { ServerHttp2Stream } from "node:http2";
import {
  create,
  type DescMessage,
  type DescService,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { messageOf } from "#support/problem.ts";

/** A unary method. The signal aborts when the caller disconnects. */
export type Method = (request: Uint8Array, signal: AbortSignal) => Uint8Array | Promise<Uint8Array>;

/** By request path: `/package.Service/Method`. */
export type Methods = [path: string, method: Method][];

type Handler<Input extends DescMessage, Output extends DescMessage> = (
  request: MessageShape<Input>,
  signal: AbortSignal,
) => Promise<MessageInitShape<Output>>;

export type Implementation<Service extends DescService> = {
  [Name in keyof Service["method"]]: Handler<
    Service["method"][Name]["input"],
    Service["method"][Name]["output"]
  >;
};

const Status = { ok: 0, unimplemented: 12, internal: 13 } as const;
const RESPONSE_HEADERS = { ":status": 200, "content-type": "application/grpc" };
/** A byte that says whether the message is compressed, then four for its length. */
const PREFIX_LENGTH = 5;

export function methodsOf<Service extends DescService>(
  service: Service,
  implementation: Implementation<Service>,
): Methods {
  return service.methods.map(({ name, localName, input, output }) => {
    const handle = implementation[localName] as Handler<DescMessage, DescMessage>;
    const method: Method = async (request, signal) => {
      const reply = await handle(fromBinary(input, request), signal);
      return toBinary(output, create(output, reply));
    };
    return [`/${service.typeName}/${name}`, method];
  });
}

/** Answers one unary gRPC call. */
export function answer(stream: ServerHttp2Stream, method: Method | undefined): void {
  const cancelled = new AbortController();
  const cancel = (): void => cancelled.abort();
  stream.on("error", cancel);
  if (method) {
    const chunks: Buffer[] = [];
    stream.once("close", cancel);
    stream.on("data", (chunk: Buffer) => chunks.push(chunk));
    stream.once("end", async () => {
      try {
        const reply = await method(unframe(Buffer.concat(chunks)), cancelled.signal);
        stream.off("close", cancel);
        succeed(stream, reply);
      } catch (error) {
        fail(stream, Status.internal, messageOf(error));
      }
    });
  } else {
    // This fails at once, because a streaming call never finishes its request.
    fail(stream, Status.unimplemented, "This plugin does not have that method.");
    stream.resume();
  }
}

function unframe(body: Buffer): Uint8Array {
  if (body.length < PREFIX_LENGTH || body[0] !== 0 || body.readUInt32BE(1) !== body.length - PREFIX_LENGTH) {
    throw new Error("The request is not one uncompressed gRPC message.");
  }
  return body.subarray(PREFIX_LENGTH);
}

function succeed(stream: ServerHttp2Stream, reply: Uint8Array): void {
  if (stream.closed || stream.destroyed) return;
  const prefix = Buffer.alloc(PREFIX_LENGTH);
  prefix.writeUInt32BE(reply.length, 1);
  stream.respond(RESPONSE_HEADERS, { waitForTrailers: true });
  stream.once("wantTrailers", () => stream.sendTrailers({ "grpc-status": Status.ok }));
  stream.end(Buffer.concat([prefix, reply]));
}

function fail(stream: ServerHttp2Stream, status: number, message: string): void {
  if (stream.closed || stream.destroyed) return;
  const outcome = { "grpc-status": status, "grpc-message": encodeURIComponent(message.toWellFormed()) };
  stream.respond({ ...RESPONSE_HEADERS, ...outcome }, { endStream: true });
}
