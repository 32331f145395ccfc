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
    description: "The handler, such as `main.handler`. By default it is detected.",
    scope: "version",
    type: "text",
    maxLength: 255,
  },
  handlerStyle: {
    name: "handler_style",
    description:
      "How sless calls the code. `auto` detects the style from the code's exports, and then from the handler's name and parameters.",
    scope: "version",
    type: "choice",
    choices: styleSettings,
    default: "auto",
    omitsDefault: true,
  },
  buildCommand: {
    name: "build_command",
    description:
      'A shell command that runs after the dependencies are installed. It applies to Node and Python, and to servers in Go, PHP and Ruby. For Node the default is `npm run build`, if the entry file or a server needs it. Set it to `""` to run nothing.',
    scope: "version",
    type: "text",
    maxLength: 4096,
    keepsEmpty: true,
  },
  startCommand: {
    name: "start_command",
    description:
      "A shell command that starts an HTTP server, to use instead of a handler. It runs in the code's folder, and the server must listen on `$PORT`.",
    scope: "version",
    type: "text",
    maxLength: 4096,
  },
  memoryMb: {
    name: "memory_mb",
    description: "The memory limit of one instance, in MB.",
    scope: "version",
    type: "integer",
    min: 32,
    default: 256,
  },
  timeoutSec: {
    name: "timeout_sec",
    description: "The timeout of one call, in seconds.",
    scope: "function",
    type: "integer",
    min: 1,
    default: 60,
  },
  minScale: {
    name: "min_scale",
    description:
      "The number of instances that always run. With 0, the function scales to zero when it is idle.",
    scope: "function",
    type: "integer",
    min: 0,
    default: 0,
  },
  maxScale: {
    name: "max_scale",
    description:
      "The maximum number of instances. A new one starts when all the others are at `max_concurrency` or too busy to respond.",
    scope: "function",
    type: "integer",
    min: 1,
    default: 1,
  },
  maxConcurrency: {
    name: "max_concurrency",
    description:
      "The maximum number of concurrent calls in one instance. The default is 1 for a PHP, Ruby or Perl handler, and otherwise 1,000.",
    scope: "function",
    type: "integer",
    min: 1,
    max: 1000,
  },
  idleTimeoutSec: {
    name: "idle_timeout_sec",
    description:
      "The number of seconds without a call after which an instance stops. The default is 120, unless the administrator has changed it.",
    scope: "function",
    type: "integer",
    min: 5,
    max: 86_400,
  },
  private: {
    name: "private",
    description: "Whether callers need the owner's token or an API key. It needs a sless server.",
    scope: "function",
    type: "boolean",
    default: false,
  },
  schedule: {
    name: "schedule",
    description:
      "A cron expression that says when to call the function. Times are in UTC, unless it starts with `CRON_TZ=<zone>`.",
    scope: "function",
    type: "text",
    validate: validateSchedule,
  },
  ttlSec: {
    name: "ttl",
    description:
      "The number of seconds until the function is deleted, counted from when this is set. It needs a sless server.",
    scope: "function",
    type: "integer",
    min: 1,
    max: 3650 * 86_400,
  },
  canInvoke: {
    name: "can_invoke",
    description:
      "The functions that this function may call, including private ones. Setting it, even to an empty list, also lets the function publish to the tenant's queues. It needs a sless server.",
    scope: "function",
    type: "functions",
  },
  rollout: {
    name: "rollout",
    description:
      "Moves traffic to a new version in steps, and rolls back if too many of its calls fail. It needs a sless server.",
    scope: "function",
    type: "rollout",
  },
  async: {
    name: "async",
    description:
      "Whether the function's URL stores each request, responds with 202 and an id, and calls the function afterwards. It needs a sless server.",
    scope: "function",
    type: "boolean",
    default: false,
    omitsDefault: true,
  },
  maxRetries: {
    name: "max_retries",
    description: "How many times a failed async call is retried.",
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
      "The name of another function, which gets a report whenever a queue message, async call, job, scheduled call or rollout of this function fails for good. It needs a sless server.",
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
