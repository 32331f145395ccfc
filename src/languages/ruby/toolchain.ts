import { join } from "node:path";
import {
  asUnavailable,
  type ExposedInterpreter,
  exposeInterpreter,
  exposeUnlessSystem,
  forwardingScript,
  missingToolScript,
  runTool,
} from "#languages/toolchain/interpreter.ts";
import { networkVariables, type Settings } from "#languages/toolchain/network-settings.ts";
import type { LanguageContext, Toolchain, Tools } from "#languages/toolchain/toolchain.ts";
import connection from "#runtimes/ruby/server/connection.rb" with { type: "text" };
import context from "#runtimes/ruby/server/context.rb" with { type: "text" };
import handler from "#runtimes/ruby/server/handler.rb" with { type: "text" };
import main from "#runtimes/ruby/server/main.rb" with { type: "text" };
import { installCommand } from "#support/install-command.ts";
import { say } from "#support/messages/index.ts";
import type { MountSet } from "#support/mount-set.ts";
import { pickBy } from "#support/records.ts";

interface Ruby {
  executable: string;
  standardLibrary: string[];
  /** The folder that holds `rack.rb`. */
  rack: string;
  bundler: { program: string; version: string } | null;
}

const SERVER = { main, connection, context, handler };

const DESCRIBE = `
abort "this is #{RUBY_VERSION}" if RUBY_VERSION.to_i < 3
require "json"
begin
  require "rack"
rescue LoadError
  abort "Rack is missing"
end
bundler = Gem::Specification.find_all_by_name("bundler").max_by(&:version)
puts JSON.generate(
  executable: RbConfig.ruby,
  standardLibrary: RbConfig::CONFIG.values_at("rubylibdir", "rubyarchdir"),
  rack: File.dirname($LOADED_FEATURES.grep(%r{/rack[.]rb$}).last),
  bundler: bundler && { program: bundler.bin_file("bundle"), version: bundler.version.to_s },
)`;

const STOCK_BUILD = `if [ -f "$SRC_PKG/Gemfile.lock" ]; then
  cd "$SRC_PKG"
  BUNDLE_DEPLOYMENT=true bundle install
elif [ -f "$SRC_PKG/Gemfile" ]; then
  echo "${say("gems_need_lock")}"
fi
cp -R "$SRC_PKG" "$DEPLOY_PKG"`;

const INSTALL_ADVICE = installCommand("ruby");

export async function findRuby({ directory, signal }: LanguageContext): Promise<Toolchain> {
  const ruby: Ruby = await runTool(["ruby", "-e", DESCRIBE], signal)
    .then(JSON.parse)
    .catch(asUnavailable(say("needs_ruby"), say("install_them", { command: INSTALL_ADVICE })));
  for (const [name, source] of Object.entries(SERVER)) await Bun.write(join(directory, `${name}.rb`), source);

  function tools(mounts: MountSet): Tools {
    const { executable, env } = exposeRuby(mounts, ruby);
    const bundle = ruby.bundler
      ? forwardingScript(executable, exposeUnlessSystem(mounts, ruby.bundler.program, "bundle"))
      : missingToolScript("Bundler", INSTALL_ADVICE);
    return {
      scripts: { ruby: forwardingScript(executable), bundle },
      // Otherwise Bundler would try to install the version that wrote the lock file.
      env: { ...env, BUNDLER_VERSION: ruby.bundler?.version ?? "", BUNDLE_SILENCE_ROOT_WARNING: "true" },
    };
  }

  return {
    tools,

    async server(mounts) {
      const { executable, env } = exposeRuby(mounts, ruby);
      const server = join(mounts.expose(directory, "/opt/sless/server"), "main.rb");
      return { command: [executable, "-I", exposeUnlessSystem(mounts, ruby.rack, "rack"), server], env };
    },

    async builder(mounts) {
      const { scripts, env } = tools(mounts);
      return {
        scripts: { build: STOCK_BUILD, ...scripts },
        env: { ...env, ...networkVariables(mounts, mirrorSettings()) },
      };
    },
  };
}

/** A Ruby that is mounted at another path still looks for its standard library where it was built. */
function exposeRuby(mounts: MountSet, ruby: Ruby): ExposedInterpreter {
  const { executable, env } = exposeInterpreter(mounts, "ruby", ruby.executable);
  if (!executable.startsWith("/opt/sless/")) return { executable, env };
  const folders = ruby.standardLibrary.map((folder, index) =>
    exposeUnlessSystem(mounts, folder, `ruby-${index}`),
  );
  return { executable, env: { ...env, RUBYLIB: folders.join(":") } };
}

function mirrorSettings(): Settings {
  return pickBy(process.env, (_, name) => name.startsWith("BUNDLE_MIRROR__"));
}
