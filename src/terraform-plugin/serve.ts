import { messageOf } from "#support/problem.ts";
import type { AnyProvider } from "./definitions.ts";
import { Provider } from "./gen/provider_pb.ts";
import { methodsOf } from "./plugin/grpc.ts";
import { servePlugin } from "./plugin/server.ts";
import { handlersOf } from "./protocol/handlers.ts";
import { Session } from "./session.ts";

/** The whole of a provider's main file. It takes over the process, and ends it when Terraform is done. */
export function serve<Client>(provider: AnyProvider<Client>): void {
  // A provider runs for seconds, so eager JIT compilation costs more than it gains.
  Bun.unsafe.setJITPolicy(32);
  const methods = methodsOf(Provider, handlersOf(new Session(provider)));
  servePlugin(methods).catch((error: unknown) => {
    // Terraform shows what a plugin printed instead of the handshake line, but not its stderr.
    const output = process.env.TF_PLUGIN_MAGIC_COOKIE ? process.stdout : process.stderr;
    output.write(`${messageOf(error)}\n`, () => process.exit(1));
  });
}
