// What every way of managing functions can do, in the names that the doors share.
import { type SettingChanges, settingKeys, settings } from "#functions/settings.ts";
import type { Tenant } from "#test/server.ts";

export type DoorName = "console" | "cli" | "v1" | "sless_function" | "fission_simple_function";

/** What is left out stays as it is. */
export interface Change extends SettingChanges {
  runtime?: string;
  code?: Record<string, string>;
  route?: string;
  methods?: string[];
  env_vars?: Record<string, string>;
  secret_env_vars?: Record<string, string>;
}

/** A function as a door shows it. */
export interface Shown extends Omit<Change, "code" | "secret_env_vars"> {
  version: number;
  detected_handler_style: string;
  secret_env_names?: string[];
  /** The attributes that Terraform plans to change. */
  drift?: string[];
}

/** It takes many functions at once, so that one run of Terraform serves them all. */
export interface Session {
  /** Creates or changes them. If any fails, it rejects with all that the user is told. */
  deploy(changes: Record<string, Change>): Promise<void>;
  /** One that does not exist is left out. */
  read(names: string[]): Promise<Record<string, Shown>>;
  remove(names: string[]): Promise<void>;
  rollBack?(name: string, version: number): Promise<void>;
  /** Terraform must be told all about a function that it did not make, before it can import it. */
  declare?(functions: Record<string, Change>): void;
}

export interface Door {
  name: DoorName;
  /** What `auto` makes of a function that gives no other clue. */
  plainStyle: "fission" | "event";
  /** Each session of a provider has a state of its own. */
  open(tenant: Tenant): Session;
}

const SHOWN = [
  ...settingKeys.map((key) => settings[key].name),
  ...["runtime", "route", "methods", "env_vars", "secret_env_names", "version", "detected_handler_style"],
];

export function shownIn(view: object) {
  return Object.fromEntries(Object.entries(view).filter(([name]) => SHOWN.includes(name))) as Shown;
}

/** The same fields, some under other names. */
export function renamed(fields: object, names: Record<string, string>) {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [names[name] ?? name, value]));
}

/** Waits for all, so that a failure leaves nothing under way, and rejects with every failure's message. */
export async function forAll<T>(items: T[], work: (item: T) => Promise<unknown>) {
  const failures = (await Promise.allSettled(items.map(work))).filter((it) => it.status === "rejected");
  if (failures.length > 0) throw new Error(failures.map(({ reason }) => reason.message).join("\n"));
}

/** A build may wait for others, and a machine's first Go build compiles the standard library. */
export const PATIENCE_MS = 540_000;
