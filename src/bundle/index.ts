export { type Bundle, type BundleFile, bundleOf } from "./bundle.ts";
export { exclusionOf, patternsToKeep } from "./excludes.ts";
export {
  type ArchiveLimits,
  checkUnpacked,
  checkZippedSize,
  defaultArchiveLimits,
  limitsOnceStored,
} from "./limits.ts";
export { type Manifest, manifestOf } from "./manifest.ts";
export { bundleOfZip, type ReadOptions, readBuildOutput, readCodePath, readDirectory } from "./read.ts";
export { checksumOf, openUserZip, readUserZip, readZip, zipOf } from "./tasks.ts";
export { largeTask, task, unzippingTask } from "./thread/task.ts";
export { joined } from "./thread/transfer.ts";
export { NoFiles } from "./tree.ts";
export { writeFiles } from "./write-files.ts";
export { isZip, writeZip } from "./zip.ts";
