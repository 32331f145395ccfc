import { z } from "zod";

/** Something other than its own route and schedule that leads to a function. */
export const dependent = z.object({
  kind: z.enum([
    "route",
    "schedule",
    "queue",
    "watch",
    "canary",
    "domain",
    "job",
    "on_failure",
    "can_invoke",
  ]),
  name: z
    .string()
    .nullable()
    .describe(
      "A route's path, a queue, a host, or the name of the object or the function. Null if the caller's key may not see it.",
    ),
  outcome: z
    .enum(["removed", "rerouted", "orphaned"])
    .describe(
      "If the function is deleted, it is `removed` too, or `rerouted` to its other functions, or stays `orphaned` until a function of this name exists again.",
    ),
  weights: z.record(z.string(), z.number()).optional().describe("Those that a rerouted route will have."),
});
export type Dependent = z.infer<typeof dependent>;
