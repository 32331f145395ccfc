import { isProblem, messageOf } from "#support/problem.ts";

export interface Verdict {
  status: "ok" | "warning" | "failure" | "unchecked";
  message: string;
  remedy?: string;
}

export interface Finding extends Verdict {
  check: string;
}

/** The checks by name. A check leaves everything as it was. */
export type Checks<Subject> = Record<string, (subject: Subject) => Promise<Verdict | Verdict[]>>;

export const ok = (message: string): Verdict => ({ status: "ok", message });
export const warning = (message: string, remedy: string): Verdict => ({ status: "warning", message, remedy });
export const failure = (message: string, remedy: string): Verdict => ({ status: "failure", message, remedy });

/** A check that throws does not stop the others, and never counts as passed. */
export async function findingsOf<Subject>(subject: Subject, checks: Checks<Subject>): Promise<Finding[]> {
  const findings = Object.entries(checks).map(async ([check, run]) =>
    [await run(subject).catch(verdictOnError)].flat().map((verdict) => ({ check, ...verdict })),
  );
  return (await Promise.all(findings)).flat();
}

function verdictOnError(error: unknown): Verdict {
  return isProblem(error, "forbidden")
    ? {
        status: "unchecked",
        message: error.message,
        remedy:
          "Run this in the server's pod, with this release's chart, or as an administrator of the cluster.",
      }
    : failure(messageOf(error), "Mend that, and run this again.");
}

export const READS_AT_ONCE = 20;

const MOST_NAMED = 5;

export function someOf(names: string[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
