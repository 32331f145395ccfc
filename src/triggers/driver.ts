import type { ObjectKey } from "#store/store.ts";

/** One run of a job. */
export interface Run {
  /** No other run has this name, which is also its request id. */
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

/** A Trigger's schedule as an earlier release ran it, once that makes no more calls. */
export interface EarlierSchedule {
  lastRun?: string;
  /** A run of it is still going. */
  isBusy: boolean;
  /** Call it once `lastRun` is stored. It removes what is no longer needed. */
  release(): Promise<void>;
}

/** Runs the jobs of the sless.io objects. Every method may be called again at any time, except `startRun`. */
export interface TriggerDriver {
  /** For a driver that ran schedules by itself in an earlier release. */
  readonly earlierSchedules?: {
    takeOver(trigger: ObjectKey & { uid?: string }): Promise<EarlierSchedule | undefined>;
    remove(trigger: ObjectKey): Promise<void>;
  };

  /** Called at most once for a run. It resolves when the run has begun. */
  startRun(run: Run): Promise<void>;
  /** `lost` if there is no trace of it, as after a crash. */
  inspectRun(run: Run): Promise<Outcome | "running" | "lost">;
  removeRuns(owner: Run["owner"]): Promise<void>;

  /** Reports the name of an object whose schedule or run has changed. */
  onChange(listener: (key: ObjectKey) => void): void;
  /** Resolves once its work in the background has ended. */
  stopped(): Promise<void>;
}
