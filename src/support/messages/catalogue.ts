// Every message that a tenant can meet, by its code. Codes and the names of parameters are stable across releases.
// The console imports this folder, so nothing in it may import other code of the server's.

import * as access from "./areas/access.ts";
import * as archives from "./areas/archives.ts";
import * as background from "./areas/background.ts";
import * as builds from "./areas/builds.ts";
import * as calls from "./areas/calls.ts";
import * as fields from "./areas/fields.ts";
import * as functions from "./areas/functions.ts";
import * as instances from "./areas/instances.ts";
import * as languages from "./areas/languages.ts";
import * as requests from "./areas/requests.ts";
import * as routes from "./areas/routes.ts";
import * as runtimeBuilds from "./areas/runtime-builds.ts";
import * as runtimeNode from "./areas/runtime-node.ts";
import * as runtimeOthers from "./areas/runtime-others.ts";
import * as runtimePython from "./areas/runtime-python.ts";
import * as schedules from "./areas/schedules.ts";
import * as versions from "./areas/versions.ts";
import * as zod from "./areas/zod.ts";

export const areas = {
  access,
  archives,
  background,
  builds,
  calls,
  fields,
  functions,
  instances,
  languages,
  requests,
  routes,
  runtimeBuilds,
  runtimeNode,
  runtimeOthers,
  runtimePython,
  schedules,
  versions,
  zod,
};

/** A sentence stands alone, a reason follows the name of a field, and a phrase is part of another message. */
export type Group = "sentences" | "reasons" | "phrases";

type Area = (typeof areas)[keyof typeof areas];
type Table<A = Area> = A extends unknown ? A[keyof A] : never;

export type MessageCode<T = Table> = T extends unknown ? keyof T : never;
export type TemplateOf<Code, T = Table> = T extends unknown ? T[Code & keyof T] : never;

const tables = Object.values(areas).flatMap((area) => Object.values(area));

/** The English templates. `template.ts` explains their parameters. */
export const english: Record<MessageCode, string> = Object.assign({}, ...tables);

export function codesIn(group: Group): MessageCode[] {
  const inAreas: Partial<Record<Group, object>>[] = Object.values(areas);
  return inAreas.flatMap((area) => Object.keys(area[group] ?? {}) as MessageCode[]);
}
