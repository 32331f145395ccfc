// What the triggers that call one function have in common.
import type { FunctionReference } from "#backends/fission/objects/kinds.ts";
import { dnsLabel } from "#providers/common/validators.ts";
import * as tf from "#terraform-plugin/index.ts";

export const target = tf.string("The function to call.", { required: true, validate: dnsLabel() });

export function byName(name: string): FunctionReference {
  return { type: "name", name };
}
