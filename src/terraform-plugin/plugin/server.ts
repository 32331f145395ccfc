import { createSecureServer, type IncomingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import { createIdentity } from "./certificate.ts";
import { answer, type Method, type Methods } from "./grpc.ts";
import { acceptLaunch, handshakeLine } from "./handshake.ts";
import { listen } from "./listen.ts";

const HEALTH = "/grpc.health.v1.Health/Check";
const SHUTDOWN = "/plugin.GRPCController/Shutdown";
/** A health reply whose field 1, the status, is 1: serving. */
const SERVING = Uint8Array.of(0x08, 0x01);
const PARENT_CHECK_MS = 500;
/** In megabytes. Past the default of 10, a few large states at once would have their calls refused. */
const SESSION_MEMORY = 1024;

/** Serves these methods to the Terraform that started this process, and to nobody else, until it is done. */
export async function servePlugin(methods: Methods): Promise<void> {
  const terraform = acceptLaunch(process.env);
  bindLifeToParent();

  const { key, cert, der } = createIdentity();
  const server = createSecureServer({
    key,
    cert,
    ca: terraform.toString(),
    requestCert: true,
    rejectUnauthorized: true,
    maxSessionMemory: SESSION_MEMORY,
  });
  const all = new Map<string, Method>([
    ...methods,
    [HEALTH, () => SERVING],
    [SHUTDOWN, () => new Uint8Array()],
  ]);
  server.on("stream", (stream: ServerHttp2Stream, { ":path": path = "" }: IncomingHttpHeaders) => {
    if (path === SHUTDOWN) stream.once("close", () => process.exit(0));
    answer(stream, all.get(path));
  });
  process.stdout.write(handshakeLine(await listen(server), der));
}

function bindLifeToParent(): void {
  // Ctrl-C reaches the whole process group. Terraform then asks us to stop, and waits for the state.
  process.on("SIGINT", () => {});

  const parent = process.ppid;
  setInterval(() => {
    if (process.ppid !== parent || !isRunning(parent)) process.exit(1);
  }, PARENT_CHECK_MS);
}

/** Windows does not reparent an orphan, so there the parent's pid must be probed. */
function isRunning(pid: number): boolean {
  try {
    return process.platform !== "win32" || process.kill(pid, 0);
  } catch {
    return false;
  }
}
