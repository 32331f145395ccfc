/** Where the sless API keeps the zips that tenants upload: a folder, or an S3 bucket. Keys are like paths. */
export interface Uploads {
  put(key: string, bytes: Uint8Array): Promise<void>;
  /** Fails with `not_found`, or with `unavailable` while the storage is away. */
  get(key: string): Promise<Uint8Array>;
  /** It is no error if there is none. */
  delete(key: string): Promise<void>;
  /** Removes every key under a prefix, which ends with a slash. */
  deleteAll(prefix: string): Promise<void>;
}
