import type { HandlerStyle } from "#languages/handler-styles.ts";
import type { ObjectKey } from "#store/store.ts";
import type { Capacity } from "./capacity.ts";
import type { FunctionRunner, InvokeRequest } from "./runner.ts";
import type { Serving } from "./serving.ts";

/** As much of a deployed function as a call needs. */
export interface IndexedFunction {
  isPrivate: boolean;
  /** Its `replicas` are 0. */
  isOff: boolean;
  /** A job's own code, to which no route leads. */
  isJob?: boolean;
  /** It runs one version of another function, and is called only through that. */
  isAside?: boolean;
  serving?: Serving;
  /** The functions that its token may call. Without this, the token is refused. */
  canInvoke?: string[];
  /** Left out for a plain function, which scales as Fission has it. */
  capacity?: Capacity;
  /** How many messages it gets at once. */
  prefetch: number;
  /** Its URL stores requests, and the calls are made afterwards. */
  isAsync?: boolean;
  maxRetries?: number;
  /** The function that is told what has failed for good. */
  onFailure?: string;
  /** It follows the event convention of `/v1`. */
  takesEvents: boolean;
  /** As its adapter reported it. Unknown for a plain function, and for a version that no candidate loaded. */
  style?: HandlerStyle;
  adapter?: InvokeRequest["adapter"];
  /** It changes when the function's instances are replaced. Left out if the runner closes their WebSockets itself. */
  revision?: string;
  memoryMb: number;
  /** When it stops answering, in milliseconds since the epoch. */
  expiry: number;
  /** When the service is to remove it, if ever. */
  removeAt?: number;
  edition?: string;
  runner: FunctionRunner;
}

/** Deployed functions, known from memory. */
export interface FunctionSource {
  get(key: ObjectKey): IndexedFunction | undefined;
  /** Reports every present function, and then each change. */
  onChange(listener: (key: ObjectKey) => void): void;
}

/** The functions of several backends. */
export function combineSources(sources: FunctionSource[]): FunctionSource {
  return {
    get(key) {
      for (const source of sources) {
        const fn = source.get(key);
        if (fn) return fn;
      }
      return undefined;
    },
    onChange(listener) {
      for (const source of sources) source.onChange(listener);
    },
  };
}

/** What a call is billed for. A function that has gone meanwhile counts as one of the default size. */
export function memoryOf(functions: FunctionSource, key: ObjectKey): number {
  return functions.get(key)?.memoryMb ?? 256;
}
