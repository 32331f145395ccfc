// Types only: none of the server's code is in the bundle.

import type { z } from "zod";
import type * as results from "#api/console/results.ts";
import type { testInvokeResult } from "#api/console/test-invoke.ts";

export type { AsyncCall } from "#api/console/async-operations.ts";
export type { ChangeOutcome } from "#api/console/change-outcomes.ts";
export type { FunctionDetail } from "#api/console/function-queries.ts";
export type { FunctionView } from "#api/console/function-view.ts";
export type { JobDetail, JobRow, RunView } from "#api/console/job-view.ts";
export type { EditRequest, SettingsRequest } from "#api/console/requests.ts";
export type { DomainView, KeyView } from "#api/console/results.ts";
export type { ConsoleApi } from "#api/console/routes.ts";
export type { SourceFile, Sources } from "#api/console/sources.ts";
export type { TriggerView } from "#api/console/trigger-view.ts";
export type { DeadLetter, QueueView } from "#api/queues.ts";
export type { VersionRow } from "#api/versions.ts";
export type { Grant, SignInOffer, SignInOptions } from "#auth/sign-in.ts";
export type { Dependent } from "#functions/dependents.ts";
export type { FileDiff } from "#functions/file-diff.ts";
export type { RolloutProgress } from "#functions/rollout-progress.ts";
export type { VersionDiff } from "#functions/version-diff.ts";
export type { languageStyles, StyleSetting } from "#languages/handler-styles.ts";

export type Account = z.infer<typeof results.account>;
export type Activity = z.infer<typeof results.activity>;
export type AuditPage = z.infer<typeof results.auditPage>;
export type EnvironmentRow = z.infer<typeof results.environmentRow>;
export type InvocationPage = z.infer<typeof results.invocationPage>;
export type LanguageRow = z.infer<typeof results.languageRow>;
export type LogPage = z.infer<typeof results.logPage>;
export type PackageRow = z.infer<typeof results.packageRow>;
export type TestInvokeResult = z.infer<typeof testInvokeResult>;
export type Usage = z.infer<typeof results.usage>;
