import { bundleNodeLauncher, bundleNodeServer, readPythonServer } from "./server-sources.macro.ts" with {
  type: "macro",
};

export const nodeServerSource: string = bundleNodeServer();
export const nodeLauncherSource: string = bundleNodeLauncher();
export const pythonServerSources: Record<string, string> = readPythonServer();
