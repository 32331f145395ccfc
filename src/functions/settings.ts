// The settings of a function other than its route and its variables. The spec, both APIs, the CRDs, both providers, the CLI's
// flags and the reference docs are made from this table. It loads no zod, so that providers start quickly.

import { styleSettings } from "#languages/handler-styles.ts";
import { say } from "#support/messages/index.ts";
import { isDnsLabel } from "#support/names.ts";
import { validateSchedule } from "#triggers/cron.ts";
import { DEFAULT_RETRIES } from "#triggers/defaults.ts";
import type { RolloutPolicy } from "./rollout-policy.ts";

export const LONGEST_FUNCTION_NAME = 50;
export const MOST_INVOKED = 100;

/** The handler under the event convention, unless another is given. */
export const EVENT_ENTRYPOINT = "handler.handle";

/** In Terraform, stands for a secret value that Terraform did not set. Planning it keeps the deployed value. */
export const UNREAD = "(set outside Terraform)";

export type Setting = {
  /** In the APIs and in Terraform. The CLI's flag has hyphens. */
  name: string;
  description: string;
  /** A change of a version's setting makes a new version, and a rollback restores it. */
  scope: "version" | "function";
  /** Its default is stored as nothing, which is what release 0.1.20 stored and accepts. */
  omitsDefault?: true;
} & (
  | { type: "integer"; min: number; max?: number; default?: number }
  | { type: "boolean"; default: boolean }
  | { type: "functions" | "rollout"; default?: never }
  | { type: "choice"; choices: readonly [string, ...string[]]; default: string }
  | {
      type: "text";
      maxLength?: number;
      keepsEmpty?: true;
      validate?(text: string): string | undefined;
      default?: never;
    }
);

export const settings = {
  entrypoint: {
    name: "entrypoint",
    description: "The handler, such as `main.handler`. It is detected unless given.",
    scope: "version",
    type: "text",
    maxLength: 255,
  },
  handlerStyle: {
    name: "handler_style",
    description:
      "How the code is called. `auto` goes by what it exports, then by the function's name and parameters.",
    scope: "version",
    type: "choice",
    choices: styleSettings,
    default: "auto",
    omitsDefault: true,
  },
  buildCommand: {
    name: "build_command",
    description:
      'Runs after dependencies are installed, for Node, Python, and servers in Go, PHP and Ruby. For Node it is `npm run build` unless given, where the entry file or a server needs that. `""` runs nothing.',
    scope: "version",
    type: "text",
    maxLength: 4096,
    keepsEmpty: true,
  },
  startCommand: {
    name: "start_command",
    description: "Starts any HTTP server, in the code's folder and with `$PORT` set, in place of a handler.",
    scope: "version",
    type: "text",
    maxLength: 4096,
  },
  memoryMb: {
    name: "memory_mb",
    description: "The most memory that one instance may use.",
    scope: "version",
    type: "integer",
    min: 32,
    default: 256,
  },
  timeoutSec: {
    name: "timeout_sec",
    description: "Seconds that a call may take.",
    scope: "function",
    type: "integer",
    min: 1,
    default: 60,
  },
  minScale: {
    name: "min_scale",
    description: "Instances that are always running. With 0 it sleeps when idle.",
    scope: "function",
    type: "integer",
    min: 0,
    default: 0,
  },
  maxScale: {
    name: "max_scale",
    description: "The most instances. Another starts when those that run are full or blocked.",
    scope: "function",
    type: "integer",
    min: 1,
    default: 1,
  },
  maxConcurrency: {
    name: "max_concurrency",
    description:
      "The calls that one instance takes at once. Unless given, what its runtime can: 1 for a PHP, Ruby or Perl handler.",
    scope: "function",
    type: "integer",
    min: 1,
    max: 1000,
  },
  idleTimeoutSec: {
    name: "idle_timeout_sec",
    description:
      "Seconds without a call after which it sleeps. Unless given, 120 or what the installation sets.",
    scope: "function",
    type: "integer",
    min: 5,
    max: 86_400,
  },
  private: {
    name: "private",
    description: "Whether callers need the owner's token or a key. Only on a platform.",
    scope: "function",
    type: "boolean",
    default: false,
  },
  schedule: {
    name: "schedule",
    description: "When to call it, as a cron expression. In UTC, unless it starts with `CRON_TZ=<zone>`.",
    scope: "function",
    type: "text",
    validate: validateSchedule,
  },
  ttlSec: {
    name: "ttl",
    description: "Seconds, from when it is set, until the function is removed. Only on a platform.",
    scope: "function",
    type: "integer",
    min: 1,
    max: 3650 * 86_400,
  },
  canInvoke: {
    name: "can_invoke",
    description:
      "The functions that it may call, private ones too. Once this is set, even to none, it may also publish to the tenant's queues. Only on a platform.",
    scope: "function",
    type: "functions",
  },
  rollout: {
    name: "rollout",
    description:
      "Gives a new version its calls in steps, and takes it back if too many of them fail. Only on a platform.",
    scope: "function",
    type: "rollout",
  },
  async: {
    name: "async",
    description:
      "Whether its URL stores the request and answers 202 with an id. The call is made afterwards. Only on a platform.",
    scope: "function",
    type: "boolean",
    default: false,
    omitsDefault: true,
  },
  maxRetries: {
    name: "max_retries",
    description: "How many times an async call that has failed is made again.",
    scope: "function",
    type: "integer",
    min: 0,
    max: 1000,
    default: DEFAULT_RETRIES,
    omitsDefault: true,
  },
  onFailure: {
    name: "on_failure",
    description:
      "Another function, which is called with each message, async call, job, scheduled call or rollout of this one that fails for good. Only on a platform.",
    scope: "function",
    type: "text",
    validate: (name: string) => (isDnsLabel(name) ? undefined : say("bad_function_name")),
  },
} as const satisfies Record<string, Setting>;

type Table = typeof settings;
export type SettingKey = keyof Table;
export type SettingName<K extends SettingKey = SettingKey> = Table[K]["name"];
export type KeyInScope<Scope> = {
  [K in SettingKey]: Table[K]["scope"] extends Scope ? K : never;
}[SettingKey];
export type SettingValue<K extends SettingKey> = Table[K] extends { choices: readonly (infer Choice)[] }
  ? Choice
  : {
      integer: number;
      boolean: boolean;
      text: string;
      choice: never;
      functions: string[];
      rollout: RolloutPolicy;
    }[Table[K]["type"]];

type AlwaysStored = {
  [K in SettingKey]: Table[K] extends { omitsDefault: true }
    ? never
    : Table[K] extends { default: unknown }
      ? K
      : never;
}[SettingKey];

/** The settings as they are stored. */
export type Settings = { [K in AlwaysStored]: SettingValue<K> } & {
  [K in Exclude<SettingKey, AlwaysStored>]?: SettingValue<K>;
};

/** The settings as users see them: by their public names, and null where there is neither value nor default. */
export type NamedSettings<Keys extends SettingKey = SettingKey> = {
  -readonly [K in Keys as SettingName<K>]:
    | SettingValue<K>
    | (Table[K] extends { default: unknown } ? never : null);
};

/** In a request, a setting that is left out keeps its value, and null resets it. */
export type SettingChanges<Keys extends SettingKey = SettingKey> = {
  -readonly [K in Keys as SettingName<K>]?: SettingValue<K> | null;
};

export const settingKeys = Object.keys(settings) as SettingKey[];

export function keysInScope<Scope extends Setting["scope"]>(scope: Scope): KeyInScope<Scope>[] {
  return settingKeys.filter((key): key is KeyInScope<Scope> => settings[key].scope === scope);
}

export function keysExcept<Left extends SettingKey>(...left: Left[]): Exclude<SettingKey, Left>[] {
  return settingKeys.filter((key): key is Exclude<SettingKey, Left> => !left.includes(key as Left));
}

/** Makes an object with a member for each of these settings, under its public name. */
export function byName(
  keys: readonly SettingKey[],
  memberOf: (setting: Setting, key: SettingKey) => unknown,
): object {
  return Object.fromEntries(keys.map((key) => [settings[key].name, memberOf(settings[key], key)]));
}

export function pickSettings<K extends SettingKey>(
  from: Partial<Settings>,
  keys: readonly K[],
): Partial<Pick<Settings, K>> {
  return Object.fromEntries(keys.map((key) => [key, from[key]])) as Partial<Pick<Settings, K>>;
}

export function namedSettings<K extends SettingKey>(
  from: Partial<Settings>,
  keys: readonly K[],
): NamedSettings<K> {
  return byName(keys, (setting, key) => from[key] ?? setting.default ?? null) as NamedSettings<K>;
}

/** These settings after a request. One that is reset is left out, for the caller's own defaults to fill in. */
export function changedSettings<K extends SettingKey>(
  base: Partial<Settings>,
  changes: NoInfer<SettingChanges<K>>,
  keys: readonly K[],
): Partial<Pick<Settings, K>> {
  const changedValue = (key: K): unknown => {
    const setting: Setting = settings[key];
    const given = (changes as Record<string, unknown>)[setting.name];
    const value = given === undefined ? base[key] : given;
    const isUnset =
      (setting.omitsDefault && value === setting.default) ||
      (setting.type === "text" && value === "" && !setting.keepsEmpty);
    return isUnset ? undefined : (value ?? undefined);
  };
  return Object.fromEntries(keys.map((key) => [key, changedValue(key)])) as Partial<Pick<Settings, K>>;
}

export function validateText(
  { maxLength, validate }: Setting & { type: "text" },
  text: string,
): string | undefined {
  if (text.includes("\0")) return say("has_nul");
  return maxLength && text.length > maxLength ? say("too_long", { limit: maxLength }) : validate?.(text);
}

/** What is wrong with an environment variable's name, if anything is. */
export function validateVariableName(name: string): string | undefined {
  if (name === "__proto__") return say("unusable_variable_name");
  return /^[A-Za-z_]\w*$/.test(name) ? undefined : say("bad_variable_name");
}

/** The settings, with the default in place of each that is left out. */
export function withDefaults<T extends object>(given: T & Partial<Settings>): T & Settings {
  const defaults = settingKeys.flatMap((key) => {
    const setting: Setting = settings[key];
    return setting.omitsDefault || setting.default === undefined
      ? []
      : [[key, given[key] ?? setting.default]];
  });
  return { ...given, ...Object.fromEntries(defaults) };
}
