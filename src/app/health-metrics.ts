// The metrics that say whether this process can do its work.

import { setTimeout as sleep } from "node:timers/promises";
import { Gauge, type Registry } from "prom-client";
import type { History } from "#history/history.ts";
import { AmqpConnection } from "#queue/rabbitmq/connection.ts";

import type { Process } from "./stores.ts";

export interface HealthPorts {
  history: History;
  /** On a cluster: the Leases that this replica competes for, and whether it holds each. */
  leadership?: ReadonlyMap<string, boolean>;
}

/** Well within Prometheus' timeout, so that an outage does not cost the other metrics. */
const PROBE_TIMEOUT_MS = 3000;

export function registerHealth(
  registry: Registry,
  { history, leadership }: HealthPorts,
  process: Process,
): void {
  const probes = { database: () => history.check(), ...brokerProbe(process) };
  const up: Gauge = new Gauge({
    name: "sless_dependency_up",
    help: "Whether this replica can use the database or the broker.",
    labelNames: ["dependency"],
    registers: [registry],
    async collect() {
      const probing = Object.entries(probes).map(async ([dependency, probe]) =>
        up.set({ dependency }, Number(await succeedsInTime(probe()))),
      );
      await Promise.all(probing);
    },
  });
  const leader: Gauge = new Gauge({
    name: "sless_leader",
    help: "Whether this replica holds the Lease.",
    labelNames: ["lease"],
    registers: [registry],
    collect() {
      for (const [lease, isHeld] of leadership ?? []) leader.set({ lease }, Number(isHeld));
    },
  });
}

/** It has a connection of its own, since the others are made only when a queue is used. */
function brokerProbe({ settings, signal, log }: Process): { broker?(): Promise<void> } {
  const url = settings.SLESS_RABBITMQ_URL;
  if (!url) return {};
  const connection = new AmqpConnection("metrics", { url, signal, log });
  return { broker: async () => (await connection.open((it) => it.createChannel())).close() };
}

function succeedsInTime(probe: Promise<void>): Promise<boolean> {
  const outcome = probe.then(
    () => true,
    () => false,
  );
  return Promise.race([outcome, sleep(PROBE_TIMEOUT_MS, false, { ref: false })]);
}
