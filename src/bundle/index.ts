export { type Bundle, type BundleFile, bundleOf } from "./bundle.ts";
export { exclusionOf } from "./excludes.ts";
export {
  type ArchiveLimits,
  checkUnpacked,
  checkZippedSize,
  defaultArchiveLimits,
  limitsOnceStored,
} from "./limits.ts";
export { type Manifest, manifestOf } from "./manifest.ts";
export {
  type ReadOptions,
  readBuildOutput,
  readCodePath,
  readDirectory,
  readUserZip,
  readZip,
} from "./read.ts";
export { NoFiles } from "./tree.ts";
export { writeFiles } from "./write-files.ts";
export { isZip, writeZip } from "./zip.ts";
