import { join } from "node:path";
import {
  asUnavailable,
  exposeInterpreter,
  forwardingScript,
  runTool,
} from "#languages/toolchain/interpreter.ts";
import type { LanguageContext, Toolchain, Tools } from "#languages/toolchain/toolchain.ts";
import serverSource from "#runtimes/perl/server.pl" with { type: "text" };
import { installCommand } from "#support/install-command.ts";
import { coded, say } from "#support/messages/index.ts";
import type { MountSet } from "#support/mount-set.ts";
import { Problem } from "#support/problem.ts";

/** Prints the executable, and then the folders in which it looks for modules. */
const DESCRIBE = `
for my $module (qw(Dancer2 Twiggy)) { grep { -f "$_/$module.pm" } @INC or die "$module is missing\\n" }
print join "\\n", $^X, grep { m{^/} && -d } @INC;`;

const INSTALL_ADVICE = say("install_them", { command: installCommand("dancer2") });

export async function findPerl({ directory, signal }: LanguageContext): Promise<Toolchain> {
  const description = await runTool(["perl", "-e", DESCRIBE], signal).catch(
    asUnavailable(say("needs_perl"), INSTALL_ADVICE),
  );
  const [perl = "", ...folders] = description.split("\n");
  const serverFile = join(directory, "server.pl");
  await Bun.write(serverFile, serverSource);

  function tools(mounts: MountSet): Tools & { executable: string } {
    const { executable, env } = exposeInterpreter(mounts, "perl", perl);
    const libraries = folders.map((folder, index) =>
      folder.startsWith("/usr/") ? folder : mounts.expose(folder, `/opt/sless/libraries/${index}`),
    );
    return {
      executable,
      scripts: { perl: forwardingScript(executable) },
      env: { ...env, PERL5LIB: libraries.join(":") },
    };
  }

  return {
    tools,

    async server(mounts) {
      const { executable, env } = tools(mounts);
      return { command: [executable, mounts.expose(serverFile, "/opt/sless/server/server.pl")], env };
    },

    async builder() {
      throw new Problem("build_failed", coded("perl_has_no_builder"));
    },
  };
}
