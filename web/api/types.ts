// Types only: none of the server's code is in the bundle.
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
export type { languageStyles, StyleSetting } from "#fission/handler-styles.ts";
export type { EditRequest, SettingsRequest } from "#tenancy/functions/requests.ts";
export type { FunctionDetail } from "#tenancy/functions/showcase.ts";
export type { SourceFile, Sources } from "#tenancy/functions/sources.ts";
export type { TrialResult } from "#tenancy/functions/trial.ts";
export type { FunctionView } from "#tenancy/functions/view.ts";
