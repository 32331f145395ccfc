import { UploadBucket } from "#functions/uploads/bucket.ts";
import { UploadFolder } from "#functions/uploads/folder.ts";
import type { Uploads } from "#functions/uploads/uploads.ts";
import type { Settings } from "./settings.ts";

/** The bucket if one is set, else a folder if there is one. */
export function openUploads(settings: Settings, fallbackFolder?: string): Uploads | undefined {
  const {
    SLESS_S3_BUCKET: bucket,
    SLESS_S3_REGION: region,
    // The settings require these three with a bucket.
    SLESS_S3_ENDPOINT: endpoint = "",
    SLESS_S3_ACCESS_KEY: accessKey = "",
    SLESS_S3_SECRET_KEY: secretKey = "",
    SLESS_UPLOAD_DIR: folder = fallbackFolder,
  } = settings;
  if (bucket) return new UploadBucket({ endpoint, bucket, region, accessKey, secretKey });
  return folder ? new UploadFolder(folder) : undefined;
}
