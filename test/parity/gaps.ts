// Every cell of the table that cannot work.
import type { DoorName } from "./door.ts";

export type Driver = "local" | "pods";

const NO_FISSION = "has no Fission";

/** What a driver refuses through every door, and what the refusal must say. */
export const refusals: Record<Driver, Record<string, string>> = {
  local: {},
  pods: {
    HTTPTrigger: NO_FISSION,
    TimeTrigger: NO_FISSION,
  },
};

/** A door that has no way to ask for a rollback, and the one that does it in its place. */
export const rolledBackBy: Partial<Record<DoorName, DoorName>> = { fission_simple_function: "console" };

/** What a door does not show of a function. */
export const notShown: Partial<Record<DoorName, string[]>> = { cli: ["env_vars", "secret_env_names"] };
