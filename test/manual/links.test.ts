import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { repositoryRoot } from "#test/files.ts";

const pages = ["*.md", "{docs,examples,deploy}/**/*.md"]
  .flatMap((pattern) => [...new Bun.Glob(pattern).scanSync(repositoryRoot)])
  .filter((page) => !/node_modules|\.intro\.md$/.test(page));

const proseOf = (path) => readFileSync(path, "utf8").replace(/^ *```.*?^ *```/gms, "");

/** GitHub's anchors for the page's headings, and those that it sets itself. */
function anchorsOf(path) {
  const prose = proseOf(path);
  const headings = prose.match(/(?<=^#+ ).*/gm) ?? [];
  const slugs = headings.map((it) =>
    it
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
  return [...slugs, ...(prose.match(/(?<=<a id=")[^"]+/g) ?? [])];
}

/** The page's links into the repository. */
function linksOf(page) {
  const targets = proseOf(join(repositoryRoot, page)).match(/(?<=\]\()(?![a-z]+:)[^)\s]+/g) ?? [];
  return targets.map((target) => {
    const [file, anchor] = target.split("#");
    return { page, target, anchor, file: file ? join(dirname(page), file) : page };
  });
}

const links = pages.flatMap(linksOf);

test("every link leads to a file and a heading that exist", () => {
  const broken = links.filter(({ file, anchor }) => {
    const path = join(repositoryRoot, file);
    return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
  });
  expect(broken.map(({ page, target }) => `${page}: ${target}`)).toEqual([]);
});

test("every page of the manual can be reached from the README", () => {
  const reached = new Set(["README.md"]);
  for (const page of reached) for (const link of links) if (link.page === page) reached.add(link.file);
  // The Terraform Registry makes its own menu of a provider's pages.
  const own = pages.filter((page) => /^docs\/(?!providers\/)/.test(page));
  expect(own.filter((page) => !reached.has(page))).toEqual([]);
});
