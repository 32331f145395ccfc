import { join } from "node:path";
import { scratchDirectory } from "./files.ts";

const GEMSPEC = `Gem::Specification.new("shout", "1.0.0") do |gem|
  gem.summary, gem.authors, gem.files = "Shouts", ["sless"], ["lib/shout.rb"]
end`;

/** The routes of a gem server with one gem. */
export async function gemRoutes() {
  const folder = scratchDirectory({ "shout.gemspec": GEMSPEC, "lib/shout.rb": "def shout(s) = s.upcase" });
  await Bun.$`gem build shout.gemspec`.cwd(folder).quiet();
  const md5 = (text: string) => Bun.MD5.hash(text, "hex");
  const index = (text: string) => new Response(text, { headers: { etag: `"${md5(text)}"` } });
  const info = "---\n1.0.0 |\n";
  return {
    "/versions": () => index(`---\nshout 1.0.0 ${md5(info)}\n`),
    "/info/shout": () => index(info),
    "/gems/shout-1.0.0.gem": () => new Response(Bun.file(join(folder, "shout-1.0.0.gem"))),
  };
}
