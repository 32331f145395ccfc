// Types only: none of the server's code is in the bundle.

export type { FunctionDetail } from "#api/console/function-queries.ts";
export type { FunctionView } from "#api/console/function-view.ts";
export type { EditRequest, SettingsRequest } from "#api/console/requests.ts";
export type {
  Account,
  Activity,
  EnvironmentRow,
  InvocationPage,
  LanguageRow,
  LogPage,
  PackageRow,
  RouteRow,
  ScheduleRow,
  Sparklines,
  Usage,
} from "#api/console/results.ts";
export type { SourceFile, Sources } from "#api/console/sources.ts";
export type { TestInvokeResult } from "#api/console/test-invoke.ts";
export type { languageStyles, StyleSetting } from "#languages/handler-styles.ts";
