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
export type { EditRequest, SettingsRequest } from "#tenancy/functions/requests.ts";
export type { TrialResult } from "#tenancy/functions/trial.ts";
export type { FunctionView } from "#tenancy/functions/view.ts";
export type { FunctionDetail, SourceFile, Sources } from "#tenancy/functions/workbench.ts";
