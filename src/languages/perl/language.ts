import { z } from "zod";
import { type Bundle, bundleOf } from "#bundle/index.ts";
import type { AdaptedCode, Language } from "#languages/language.ts";
import {
  candidateFiles,
  checkedEntrypoint,
  hasFile,
  onlyOne,
  undetected,
  unmatched,
} from "#languages/sources.ts";
import adapterSource from "#runtimes/perl/adapter.pl" with { type: "text" };
import { parseJson } from "#support/json.ts";

const USUAL_FILES = ["main.pl", "handler.pl", "index.pl"];
const EXAMPLE = "main.pl";

// The adapter between these markers may change between releases. The markers may not.
const HEADING = "# sless adapter, format 1\n";
const DATA_MARK = "\n__DATA__\n";

const embeddedFiles = z.array(z.object({ path: z.string(), content: z.string(), executable: z.boolean() }));

export const perl: Language = {
  name: "perl",
  isSerial: true,
  aliases: [],
  markers: { manifests: [], extensions: [".pl"] },
  image: "ghcr.io/fission/perl-env:1.32.0",
  builderImage: "",
  buildCommand: "",
  environmentVersion: 1,
  needsBuild: () => false,
  entrypointOf,
  sourceFile: (given, bundle) => (bundle ? entrypointOf(bundle, given) : fileNamedBy(given || EXAMPLE)),
  adapt,
  withoutAdapter: (bundle) => bundle,
  fromBare,
};

/** The entrypoint is a file. A build cannot generate it, so it must exist. */
function entrypointOf(bundle: Bundle, given?: string): string {
  if (given) {
    const path = fileNamedBy(given);
    if (hasFile(bundle, path)) return path;
    throw unmatched(given);
  }
  const candidates = candidateFiles(bundle, (path) => path.endsWith(".pl"));
  const detected = USUAL_FILES.find((path) => candidates.includes(path)) ?? onlyOne(candidates);
  if (detected) return detected;
  throw undetected(candidates, ".pl", EXAMPLE);
}

function fileNamedBy(given: string): string {
  const entrypoint = checkedEntrypoint(given, EXAMPLE);
  return /\.p[lm]$/.test(entrypoint) ? entrypoint : `${entrypoint}.pl`;
}

/** Fission's image takes one file, so the user's files are embedded in the adapter's `__DATA__` section. */
function adapt({ files }: Bundle, entrypoint: string): AdaptedCode {
  const embedded = files.map(({ path, content, executable }) => ({
    path,
    content: Buffer.from(content).toString("base64"),
    executable,
  }));
  const text = HEADING + adapterSource + DATA_MARK + JSON.stringify(embedded);
  return { files: [...files], functionName: entrypoint, bare: new TextEncoder().encode(text) };
}

function fromBare(bytes: Uint8Array): Bundle | undefined {
  const text = new TextDecoder().decode(bytes);
  if (!text.startsWith(HEADING)) return undefined;
  const { data } = embeddedFiles.safeParse(parseJson(text.split(DATA_MARK).at(-1)));
  return data && bundleOf(data.map((file) => ({ ...file, content: Buffer.from(file.content, "base64") })));
}
