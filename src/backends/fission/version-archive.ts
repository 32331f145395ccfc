// Between an owner's code and the archive of a Package. All of it grows with the code, so it is done in tasks.
import {
  type Bundle,
  type BundleFile,
  bundleOfZip,
  isZip,
  task,
  unzippingTask,
  writeZip,
} from "#bundle/index.ts";
import { type LanguageSettings, languageOfSettings, requireLanguage } from "#languages/index.ts";
import { type Buildable, type BuildSource, buildSourceOf } from "./build-source.ts";

export type VersionSource = Omit<Buildable, "language">;

export interface VersionArchive {
  bytes: Uint8Array;
  functionName: string;
  build: Omit<BuildSource, "files">;
}

/** The code with its adapter, what its build needs, and any `extra` files. */
export const archiveOf = task(
  "archiveOfVersion",
  async (source: VersionSource, extra: BundleFile[] = []): Promise<VersionArchive> => {
    const language = requireLanguage(source.settings);
    const { files: forBuild, ...build } = buildSourceOf({ ...source, language });
    const { files, bare, functionName } = language.adapt(source.code, source.entrypoint);
    return { bytes: bare ?? (await writeZip([...files, ...forBuild, ...extra])), functionName, build };
  },
);

/** The files of an archive, without the adapter that these settings add. One bare file that no adapter wrote stays bytes. */
export const codeIn = unzippingTask(
  "codeInArchive",
  async (bytes, limits, settings: LanguageSettings | undefined): Promise<Bundle | Uint8Array> => {
    const language = settings && languageOfSettings(settings);
    if (!isZip(bytes)) return language?.fromBare?.(bytes) ?? bytes;
    const bundle = await bundleOfZip(bytes, limits);
    return language?.withoutAdapter(bundle) ?? bundle;
  },
);

export const zipWithout = unzippingTask("zipWithout", async (bytes, limits, unwanted: string) =>
  writeZip((await bundleOfZip(bytes, limits)).files.filter(({ path }) => path !== unwanted)),
);
