export interface Mount {
  source: string;
  target: string;
  writable: boolean;
}

/** The paths that one process can see, in addition to the system's. */
export class MountSet {
  readonly entries: Mount[] = [];

  constructor(readonly isPrivate: boolean) {}

  /** Returns the path by which the process will find `source`. */
  expose(source: string, target: string, { writable = false } = {}): string {
    if (!this.isPrivate) return source;
    this.entries.push({ source, target, writable });
    return target;
  }
}

export const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin";
