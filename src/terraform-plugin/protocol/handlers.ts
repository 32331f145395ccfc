import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Described, PrivateState } from "#terraform-plugin/definitions.ts";
import type * as wire from "#terraform-plugin/gen/provider_pb.ts";
import { applyChange, importState, readData, refresh } from "#terraform-plugin/lifecycle.ts";
import { type Plan, planChange } from "#terraform-plugin/planning.ts";
import type { Implementation } from "#terraform-plugin/plugin/grpc.ts";
import type { Schema } from "#terraform-plugin/schema.ts";
import { semanticValuesOf } from "#terraform-plugin/semantic-equality.ts";
import type { Session } from "#terraform-plugin/session.ts";
import { upgradeState } from "#terraform-plugin/upgrade.ts";
import { validateConfig } from "#terraform-plugin/validation.ts";
import type { Values } from "#terraform-plugin/value.ts";
import { Exchange, packPrivate, unpackPrivate } from "./exchange.ts";
import { describeProvider } from "./schemas.ts";

/** Handles Terraform's RPCs. Each one decodes the request, calls the protocol-neutral code, and encodes the result. */
export function handlersOf<Client>(session: Session<Client>): Implementation<typeof wire.Provider> {
  const exchangeOf = ({ schema }: Described<Schema>): Exchange => new Exchange(schema, session.secrets);

  async function validate(
    subject: Described<Schema>,
    config: wire.Packed | undefined,
    signal: AbortSignal,
  ): Promise<{ diagnostics: MessageInitShape<typeof wire.DiagnosticSchema>[] }> {
    const exchange = exchangeOf(subject);
    const diagnostics = await session.run("Invalid configuration", signal, ({ report }) =>
      validateConfig(subject, exchange.unpack(config) ?? {}, report),
    );
    return { diagnostics: exchange.diagnostics(diagnostics) };
  }

  return {
    getProviderSchema: async () => describeProvider(session.provider),

    async stopProvider() {
      session.stop();
      return {};
    },

    validateProviderConfig: (request, signal) => validate(session.provider, request.config, signal),
    validateResourceConfig: (request, signal) =>
      validate(session.resource(request.typeName), request.config, signal),
    validateDataResourceConfig: (request, signal) =>
      validate(session.dataSource(request.typeName), request.config, signal),

    async configureProvider(request, signal) {
      const exchange = exchangeOf(session.provider);
      const diagnostics = await session.run("Cannot configure the provider", signal, (call) =>
        session.configure(exchange.unpack(request.config) ?? {}, call),
      );
      return { diagnostics: exchange.diagnostics(diagnostics) };
    },

    async upgradeResourceState(request, signal) {
      const resource = session.resource(request.typeName);
      const exchange = exchangeOf(resource);
      const json = Buffer.from(request.stored?.json ?? []).toString();
      let state: Values | null = null;
      const diagnostics = await session.run(`Cannot read the state of ${request.typeName}`, signal, () => {
        state = upgradeState(resource, Number(request.version), json);
      });
      return { state: exchange.pack(state), diagnostics: exchange.diagnostics(diagnostics) };
    },

    async readResource(request, signal) {
      const resource = session.resource(request.typeName);
      const exchange = exchangeOf(resource);
      const privateState = unpackPrivate(request.private);
      let state = exchange.unpack(request.state);
      const diagnostics = await session.run(`Cannot read ${request.typeName}`, signal, async (call) => {
        state &&= await refresh(resource, state, { ...session.contextOf(call), privateState });
      });
      return {
        state: exchange.pack(state),
        private: packPrivate(privateState),
        diagnostics: exchange.diagnostics(diagnostics),
      };
    },

    async planResourceChange(request, signal) {
      const resource = session.resource(request.typeName);
      const exchange = exchangeOf(resource);
      const privateState = unpackPrivate(request.private);
      const [config, prior] = [exchange.unpack(request.config), exchange.unpack(request.prior)];
      let plan: Plan | undefined;
      const diagnostics = await session.run(`Cannot plan ${request.typeName}`, signal, async (call) => {
        const context = { ...session.contextOf(call), privateState };
        if (config) plan = await planChange(resource, { config, prior }, context);
      });
      return {
        planned: exchange.pack(plan?.planned ?? null),
        replacedBy: plan?.replacedBy.map((name) => exchange.path(name)),
        private: packPrivate(privateState),
        diagnostics: exchange.diagnostics(diagnostics),
      };
    },

    async applyResourceChange(request, signal) {
      const resource = session.resource(request.typeName);
      const exchange = exchangeOf(resource);
      const privateState = unpackPrivate(request.private);
      const [prior, planned] = [exchange.unpack(request.prior), exchange.unpack(request.planned)];
      const config = exchange.unpack(request.config) ?? {};
      const verb = planned ? (prior ? "update" : "create") : "delete";

      // A failure leaves the prior state, so that the next plan still has the change.
      let state = prior;
      const checkpoint = (reached: Values): void => {
        state = reached;
      };
      const diagnostics = await session.run(`Cannot ${verb} ${request.typeName}`, signal, async (call) => {
        const context = { ...session.contextOf(call), privateState };
        if (!planned && prior) await resource.delete(semanticValuesOf(resource.schema, prior), context);
        state = planned && (await applyChange(resource, { config, prior, planned, checkpoint }, context));
      });
      return {
        state: exchange.pack(state),
        private: packPrivate(privateState),
        diagnostics: exchange.diagnostics(diagnostics),
      };
    },

    async importResourceState(request, signal) {
      const { typeName, id } = request;
      const resource = session.resource(typeName);
      const exchange = exchangeOf(resource);
      const privateState: PrivateState = {};
      const imported: MessageInitShape<typeof wire.ImportedSchema>[] = [];
      const diagnostics = await session.run(`Cannot import ${typeName}`, signal, async (call) => {
        const state = await importState(resource, id, { ...session.contextOf(call), privateState });
        imported.push({ typeName, state: exchange.pack(state), private: packPrivate(privateState) });
      });
      return { imported, diagnostics: exchange.diagnostics(diagnostics) };
    },

    async readDataSource(request, signal) {
      const dataSource = session.dataSource(request.typeName);
      const exchange = exchangeOf(dataSource);
      let state: Values | null = null;
      const diagnostics = await session.run(`Cannot read ${request.typeName}`, signal, async (call) => {
        state = await readData(dataSource, exchange.unpack(request.config) ?? {}, session.contextOf(call));
      });
      return { state: exchange.pack(state), diagnostics: exchange.diagnostics(diagnostics) };
    },
  };
}
