// What makes the operator's objects run. Every method is level-triggered: it may be called again at any
// time, by any process, and does only what is still left to do.
import type { Bundle } from "#bundle/index.ts";
import type { LoadReport } from "#languages/adapter.ts";
import type { ObjectKey } from "#store/store.ts";
import type { ResourceSpec, Trigger } from "./objects.ts";

/** A program that is to be callable under a name: that of its Function, Service or job. */
export interface Release {
  key: ObjectKey;
  /** Of the object that it belongs to. */
  uid: string;
  generation: number;
  program: ResourceSpec;
  /** With a minimum of 0 it sleeps when idle, and with a maximum of 0 it is switched off. */
  scale: { min: number; max: number };
  code(): Promise<Bundle>;
  secretEnv(): Promise<Record<string, string>>;
  buildEnv(): Promise<Record<string, string>>;
}

/** A release that answers. */
export interface Deployed extends LoadReport {
  image: string;
}

/** One run of a job. */
export interface Run {
  /** No other run has this name. */
  key: ObjectKey;
  /** Of its FunctionJob. */
  owner: ObjectKey & { uid: string };
  function: string;
  eventJson: string;
  timeoutSec: number;
}

export interface Outcome {
  succeeded: boolean;
  /** The result as JSON, or the cause of the failure. */
  message: string;
}

export interface Driver {
  /** Whether this very release is what answers. */
  serves(release: Release): Promise<boolean>;

  /**
   * Resolves once the release answers, with its image. A `Problem` below 500 is the release's own fault, and
   * leaves the one before it serving. After an abort, the next call takes up the same build.
   */
  deploy(release: Release, signal: AbortSignal): Promise<Deployed>;

  /** Removes all that was made for the object, its runs included. */
  remove(owner: ObjectKey & { uid: string }): Promise<void>;

  /** Keeps a cron trigger firing. `record` stores the time of a call, which is not made until that is done. */
  keepSchedule(
    trigger: Trigger,
    record: (time: string) => Promise<void>,
  ): Promise<{ againInMs: number } | undefined>;

  dropSchedule(trigger: ObjectKey): Promise<void>;

  /** Called at most once for a run. It resolves when the run has begun. */
  startRun(run: Run): Promise<void>;

  /** `lost` if there is no trace of it, as after a crash. */
  inspectRun(run: Run): Promise<Outcome | "running" | "lost">;

  /** Tells which object's name to look at again, when something that was made for it has changed. */
  onChange(listener: (key: ObjectKey) => void): void;

  /** Resolves once the work that it has in the background has ended. */
  stopped(): Promise<void>;
}
