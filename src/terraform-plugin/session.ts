import type { AnyDataSource, AnyProvider, AnyResource, CallContext, Context } from "./definitions.ts";
import { type Diagnostic, DiagnosticError, Diagnostics } from "./diagnostics.ts";
import { Secrets } from "./secrets.ts";
import { semanticValuesOf } from "./semantic-equality.ts";
import type { Values } from "./value.ts";

export interface Call extends CallContext {
  readonly report: Diagnostics;
}

/** The state that a provider keeps between calls: its client, its secrets, and the stop signal. */
export class Session<Client> {
  readonly secrets = new Secrets();
  readonly #stopping = new AbortController();
  #configured: { readonly client: Client } | undefined;

  constructor(readonly provider: AnyProvider<Client>) {}

  /** Runs one call and returns its diagnostics. A thrown error is reported with `failure` as its summary. */
  async run(failure: string, cancelled: AbortSignal, work: (call: Call) => unknown): Promise<Diagnostic[]> {
    const report = new Diagnostics();
    const signal = AbortSignal.any([this.#stopping.signal, cancelled]);
    try {
      await work({ report, signal, warn: report.warn, conceal: this.secrets.add });
    } catch (error) {
      if (signal.aborted && isAbortError(error, signal))
        report.error(failure, "Interrupted before it finished.");
      else report.caught(error, failure);
    }
    return report.all.map((diagnostic) => ({
      ...diagnostic,
      summary: this.secrets.scrub(diagnostic.summary),
      detail: this.secrets.scrub(diagnostic.detail),
    }));
  }

  stop(): void {
    this.#stopping.abort();
  }

  async configure(config: Values, call: CallContext): Promise<void> {
    const client = await this.provider.configure(semanticValuesOf(this.provider.schema, config), call);
    this.#configured = { client };
  }

  contextOf({ signal, warn, conceal }: CallContext): Context<Client> {
    if (!this.#configured) {
      throw new DiagnosticError("The provider is not configured", "Terraform must configure it first.");
    }
    return { client: this.#configured.client, signal, warn, conceal };
  }

  resource(typeName: string): AnyResource<Client> {
    return lookUp(this.provider.resources, typeName, "resource type");
  }

  dataSource(typeName: string): AnyDataSource<Client> {
    return lookUp(this.provider.dataSources ?? {}, typeName, "data source");
  }
}

function isAbortError(error: unknown, signal: AbortSignal): boolean {
  return error === signal.reason || (error instanceof Error && error.name === "AbortError");
}

function lookUp<T>(table: Readonly<Record<string, T>>, name: string, kind: string): T {
  const found = Object.hasOwn(table, name) ? table[name] : undefined;
  if (!found) throw new DiagnosticError(`Unknown ${kind}`, `This provider has no ${kind} named ${name}.`);
  return found;
}
