import script from "#runtimes/fission/reload.sh" with { type: "text" };

/** The command that has Fission's stock server load a function again. `functionName` is its `AdaptedCode`'s. */
export function reloadCommand(environmentVersion: number, functionName: string): string[] {
  const request =
    environmentVersion === 1
      ? ["/specialize", "{}"]
      : ["/v2/specialize", JSON.stringify({ filepath: "/userfunc/deployarchive", functionName })];
  return ["/bin/sh", "-c", script, "sless-reload", ...request];
}
