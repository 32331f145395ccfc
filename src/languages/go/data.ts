import type { Bundle, BundleFile } from "#bundle/index.ts";
import { say } from "#support/messages/index.ts";

/** Data files are stored twice and unpacked into memory. The cap keeps functions that embed large files working. */
const MAX_DATA_MB = 10;
/** A small file takes a whole page of a temporary folder. */
const PAGE_BYTES = 4096;
const MAX_LISTED = 5;
const FOR_THE_COMPILER = /\.go$|^vendor\/|(^|\/)go\.(mod|sum|work|work\.sum)$/;

/** Go source that holds the function's other files, for `runtimes/go/adapter/files.go` to unpack. */
export function dataSource({ files }: Bundle): string {
  const smallestFirst = files
    .filter(({ path }) => !FOR_THE_COMPILER.test(path))
    .sort((a, b) => a.content.length - b.content.length);
  let total = 0;
  const carried = smallestFirst.filter(({ content }) => {
    total += content.length + PAGE_BYTES;
    return total <= MAX_DATA_MB * 2 ** 20;
  });
  return `package adapter

const leftOut = ${quoted(noticeOf(smallestFirst.slice(carried.length)))}

var dataFiles = []dataFile{
${carried.map(literalOf).join("")}}
`;
}

function literalOf({ path, content, executable }: BundleFile): string {
  return `\t{${quoted(path)}, ${executable ? "0755" : "0644"}, "${Buffer.from(content).toString("base64")}"},\n`;
}

function noticeOf(leftOut: BundleFile[]): string {
  if (leftOut.length === 0) return "";
  const names = leftOut.slice(-MAX_LISTED).map(({ path }) => path);
  const list = names.join(", ");
  const count = leftOut.length - MAX_LISTED;
  return say("go_data_left_out", {
    size: MAX_DATA_MB,
    files: count > 0 ? say("and_more", { list, count }) : list,
  });
}

/** JSON's escapes are also Go's, but Go refuses a byte order mark inside a file. */
function quoted(text: string): string {
  return JSON.stringify(text).replaceAll("\uFEFF", "\\ufeff");
}
