import { join } from "node:path";
import { exposeInterpreter, runTool } from "#languages/toolchain/interpreter.ts";
import type { LanguageContext, Toolchain } from "#languages/toolchain/toolchain.ts";
import serverSource from "#runtimes/perl/server.pl" with { type: "text" };
import { messageOf, Problem } from "#support/problem.ts";

interface Perl {
  executable: string;
  /** The folders in which it looks for modules. */
  libraries: string[];
}

const DESCRIBE = `
for my $module (qw(Dancer2 Twiggy)) { grep { -f "$_/$module.pm" } @INC or die "$module is missing\\n" }
print join "\\n", $^X, grep { m{^/} && -d } @INC;`;

export async function findPerl({ directory, signal }: LanguageContext): Promise<Toolchain> {
  const perl = await describePerl(signal);
  const serverFile = join(directory, "server.pl");
  await Bun.write(serverFile, serverSource);

  return {
    async server(mounts) {
      const { executable, env } = exposeInterpreter(mounts, "perl", perl.executable);
      const libraries = perl.libraries.map((folder, index) =>
        folder.startsWith("/usr/") ? folder : mounts.expose(folder, `/opt/sless/libraries/${index}`),
      );
      return {
        command: [executable, mounts.expose(serverFile, "/opt/sless/server/server.pl")],
        env: { ...env, PERL5LIB: libraries.join(":") },
      };
    },

    async builder() {
      throw new Problem("build_failed", "Perl has no builder. Put the file in the Package's deployment.");
    },
  };
}

async function describePerl(signal: AbortSignal): Promise<Perl> {
  try {
    const [executable = "", ...libraries] = (await runTool(["perl", "-e", DESCRIBE], signal)).split("\n");
    return { executable, libraries };
  } catch (error) {
    throw new Problem(
      "unavailable",
      `Perl functions need Perl with Dancer2 and Twiggy: ${messageOf(error)}. Install them with: apt-get install libdancer2-perl twiggy`,
    );
  }
}
