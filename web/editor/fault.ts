export interface Fault {
  path: string;
  line: number;
  message: string;
}

/** Finds the first of these files that an error names: "main.py, line 3: …", or a compiler's "./main.go:3:7: …". */
export function faultIn(error: string, paths: string[]): Fault | undefined {
  for (const [, named = "", line, message] of error.matchAll(
    /([^\s:"']+)(?:, line |:)(\d+)(?::\d+)?: (.*)/g,
  )) {
    const path = paths.find((path) => path === named) ?? paths.find((path) => named.endsWith(`/${path}`));
    if (path) return { path, line: Number(line), message: message ?? error };
  }
  return undefined;
}
