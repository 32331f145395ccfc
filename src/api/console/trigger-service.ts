import type { ResourceMapping } from "#api/v1/resource-mapping.ts";
import { resourceMappings } from "#api/v1/resource-mappings.ts";
import type { ResourceService, WaitOptions } from "#api/v1/resource-service.ts";
import type { Author } from "#functions/deploy-request.ts";
import type { ListedTrigger, TriggerSource } from "#functions/trigger-source.ts";
import type { History } from "#history/history.ts";
import type { ObjectKey } from "#store/store.ts";
import { coded } from "#support/messages/index.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { type TriggerContext, type TriggerView, triggerViewOf } from "./trigger-view.ts";

export interface TriggerServiceOptions {
  sources: TriggerSource[];
  resources: ResourceService;
  history: History;
  urlOf(namespace: string, path: string): string;
}

export type NewTrigger = { function: string; name?: string } & (
  | { type: "queue"; queue: string; max_retries?: number }
  | { type: "schedule"; cron: string }
);

export type FoundTrigger = ListedTrigger & { source: TriggerSource };

const mapping = resourceMappings.triggers as ResourceMapping;
const LONGEST_NAME = 50;

/** Lists and switches all that calls a tenant's functions. Those that it adds are Triggers of the sless API. */
export class TriggerService {
  constructor(private readonly options: TriggerServiceOptions) {}

  async list(namespace: string): Promise<FoundTrigger[]> {
    const lists = await Promise.all(
      this.options.sources.map(async (source) =>
        (await source.list(namespace)).map((it) => ({ ...it, source })),
      ),
    );
    const all = lists.flat();
    const routeNames = new Set(all.flatMap((it) => (it.type === "route" ? it.route.key.name : [])));
    return all
      .filter((it) => it.type !== "route" || !routeNames.has(it.route.replacedBy ?? ""))
      .sort((a, b) => (orderOf(a) < orderOf(b) ? -1 : 1));
  }

  async require(kind: string, { namespace, name }: ObjectKey): Promise<FoundTrigger> {
    const found = (await this.list(namespace)).find((it) => it.kind === kind && it.key.name === name);
    if (!found) throw new Problem("not_found", coded("no_such_trigger"));
    return found;
  }

  async viewOf(trigger: ListedTrigger): Promise<TriggerView> {
    return this.#viewWith(trigger, await this.#lastRunOf(trigger));
  }

  /** A history that is away is asked only once, since each try may last until a timeout. */
  viewsOf(triggers: ListedTrigger[]): Promise<TriggerView[]> {
    let isAway = false;
    return Array.fromAsync(triggers, async (trigger) => {
      const lastRun = await this.#lastRunOf(trigger, isAway);
      isAway ||= lastRun === "unavailable";
      return this.#viewWith(trigger, lastRun);
    });
  }

  async setEnabled(trigger: FoundTrigger, isEnabled: boolean, wait: WaitOptions): Promise<FoundTrigger> {
    if (trigger.noSwitch === "fission") throw new Problem("conflict", coded("trigger_is_fissions"));
    if (trigger.noSwitch) throw new Problem("conflict", coded("trigger_not_run"));
    await trigger.source.setEnabled(trigger, isEnabled);
    return this.#settled(trigger.kind, trigger.key, wait);
  }

  async create(
    namespace: string,
    wanted: NewTrigger,
    author: Author,
    wait: WaitOptions,
  ): Promise<FoundTrigger> {
    const present = await this.list(namespace);
    // A second would share a queue's messages, or make each scheduled call twice.
    if (present.some((it) => isSame(it, wanted)))
      throw new Problem("already_exists", coded("trigger_exists", { name: wanted.function }));
    const name = wanted.name ?? nameFor(wanted, present);
    const fields = {
      ...{ name, function_ref: wanted.function },
      ...(wanted.type === "queue"
        ? { type: "queue", queue: wanted.queue, max_retries: wanted.max_retries }
        : { type: "cron", schedule: wanted.cron }),
    };
    await this.options.resources.create(mapping, namespace, { fields, author });
    return this.#settled("trigger", { namespace, name }, wait);
  }

  async remove({ kind, key }: ListedTrigger, wait: WaitOptions): Promise<void> {
    if (kind !== "trigger") throw new Problem("conflict", coded("trigger_removed_elsewhere"));
    await this.options.resources.remove(mapping, key, wait);
  }

  #viewWith(trigger: ListedTrigger, lastRun: TriggerContext["lastRun"]): TriggerView {
    const urlOf = (path: string): string => this.options.urlOf(trigger.key.namespace, path);
    return triggerViewOf(trigger, { urlOf, lastRun });
  }

  async #settled(kind: string, key: ObjectKey, wait: WaitOptions): Promise<FoundTrigger> {
    if (kind === "trigger") await this.options.resources.show(mapping, key, wait);
    return this.require(kind, key);
  }

  /** The switches must work while the history's database is away. */
  async #lastRunOf(trigger: ListedTrigger, isAway = false): Promise<TriggerContext["lastRun"]> {
    if (trigger.type !== "schedule" || !trigger.recordedAs) return undefined;
    if (isAway) return "unavailable";
    const fn = { namespace: trigger.key.namespace, name: trigger.targets[0]?.name ?? "" };
    const query = { limit: 1, trigger: "timer", triggerName: trigger.recordedAs };
    try {
      const since = Date.parse(trigger.createdAt ?? "") || 0;
      return (await this.options.history.invocations(fn, { ...query, since })).items[0];
    } catch (error) {
      if (isProblem(error, "unavailable")) return "unavailable";
      throw error;
    }
  }
}

/** By function, with its own first. */
function orderOf({ targets, kind, type, key }: ListedTrigger): string {
  return [targets[0]?.name, Number(kind !== type), key.name, kind].join(" ");
}

function isSame(present: ListedTrigger, wanted: NewTrigger): boolean {
  if (present.targets[0]?.name !== wanted.function) return false;
  if (wanted.type === "schedule") return present.type === "schedule" && present.cron === wanted.cron;
  return present.type === "queue" && present.broker === undefined && present.queue === wanted.queue;
}

/** The same request gets the same name, so that two at once cannot both succeed. */
function nameFor(wanted: NewTrigger, present: ListedTrigger[]): string {
  const subject = wanted.type === "queue" ? wanted.queue : wanted.cron;
  const plain = `${wanted.function}-${wanted.type === "queue" ? subject : "cron"}`
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/-$/, "");
  const isTaken = present.some(({ kind, key }) => kind === "trigger" && key.name === plain);
  if (!isTaken && plain.length <= LONGEST_NAME) return plain;
  const digest = sha256Hex(`${wanted.function} ${subject}`).slice(0, 6);
  return `${plain.slice(0, LONGEST_NAME - digest.length - 1).replace(/-$/, "")}-${digest}`;
}
