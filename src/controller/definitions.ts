import { LONGEST_FUNCTION_NAME } from "#functions/settings.ts";
import {
  type CustomResource,
  type CustomResourceDefinition,
  definitionOf,
  type PrinterColumn,
} from "#store/crd.ts";
import * as objects from "./objects.ts";

function column(name: string, jsonPath: string, type: PrinterColumn["type"] = "string"): PrinterColumn {
  return { name, type, jsonPath };
}

const phase = column("Phase", ".status.phase");
const url = column("URL", ".status.url");
const workload = { spec: objects.workloadSpec, status: objects.workloadStatus };
const workloadColumns = [
  column("Runtime", ".spec.runtime"),
  column("Replicas", ".spec.replicas", "integer"),
  phase,
];

const resources: CustomResource[] = [
  { kind: objects.SlessFunctions, ...workload, columns: workloadColumns },
  { kind: objects.SlessServices, ...workload, columns: [...workloadColumns, url] },
  {
    kind: objects.Triggers,
    spec: objects.triggerSpec,
    status: objects.triggerStatus,
    columns: [
      column("Type", ".spec.type"),
      column("Function", ".spec.functionRef"),
      column("Active", ".status.active", "boolean"),
      column("Last Schedule", ".status.lastScheduleTime", "date"),
    ],
  },
  {
    kind: objects.FunctionJobs,
    spec: objects.jobSpec,
    status: objects.jobStatus,
    columns: [
      column("Run", ".spec.runId", "integer"),
      phase,
      column("Completed", ".status.completionTime", "date"),
    ],
  },
];

export function slessDefinitions(): CustomResourceDefinition[] {
  const age = column("Age", ".metadata.creationTimestamp", "date");
  return resources.map(({ columns = [], ...resource }) =>
    definitionOf({
      ...resource,
      statusSubresource: true,
      categories: ["sless"],
      // A longer one fits no label, so the object could be neither deployed nor cleaned up after.
      longestName: LONGEST_FUNCTION_NAME,
      columns: [...columns, age],
    }),
  );
}
