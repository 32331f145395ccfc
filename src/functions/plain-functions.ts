import type { Bundle } from "#bundle/index.ts";
import type { ObjectKey } from "#store/store.ts";
import type { BuildTimeout } from "./build-wait.ts";
import type { FunctionRoute } from "./function-route.ts";

export interface Source {
  bundle: Bundle;
  /** The handler's file. */
  path: string;
}

/** Functions that were made as Fission's own objects. They have no versions, so they are edited in place. */
export interface PlainFunctions {
  source(key: ObjectKey): Promise<Source>;
  /** `edit` runs under the function's lock, and is given a way to read the present code. */
  replaceCode(
    key: ObjectKey,
    edit: (present: () => Promise<Source>) => Promise<Bundle>,
    timeout: BuildTimeout,
  ): Promise<void>;
  clone(key: ObjectKey, name: string, route: FunctionRoute | undefined): Promise<void>;
  /** A zip with the code and a Terraform configuration that imports the objects. */
  export(key: ObjectKey): Promise<Uint8Array>;
  /** The image of one of a tenant's Environments, if it has one of that name. */
  imageOfEnvironment(key: ObjectKey): Promise<string | undefined>;
}
