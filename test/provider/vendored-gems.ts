import { readFileSync } from "node:fs";
import type { Tree } from "#test/files.ts";

/** Prints each file of these gems, and of those that they need, with its place under `vendor/bundle`. */
const LIST = `
require "json"
specs = ARGV.map { |name| Gem::Specification.find_by_name(name) }
specs += specs.flat_map(&:runtime_dependencies).map(&:to_spec)
puts JSON.generate(specs.flat_map { |spec|
  files = Dir[spec.loaded_from, "#{spec.full_gem_path}/**/*", "#{spec.extension_dir}/**/*"].select { |path| File.file?(path) }
  files.map { |path| [path, "ruby/#{RbConfig::CONFIG["ruby_version"]}#{path.delete_prefix(spec.base_dir)}"] }
})`;

/** A Gemfile with the machine's own copies of these gems, so that Bundler needs no registry. */
export function vendoredGems(folder: string, names: string[]): Tree {
  const files: [string, string][] = JSON.parse(
    Bun.spawnSync(["ruby", "-e", LIST, ...names]).stdout.toString(),
  );
  return Object.fromEntries([
    [`${folder}/Gemfile`, names.map((name) => `gem "${name}"\n`).join("")],
    ...files.map(([path, place]) => [`${folder}/vendor/bundle/${place}`, readFileSync(path)]),
  ]);
}
