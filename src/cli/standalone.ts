// The entry of the standalone executable, which is also both providers when it has one's file name.
import { basename } from "node:path";

const name = basename(process.argv0);

if (name.startsWith("terraform-provider-fission")) await import("#providers/fission/main.ts");
else if (name.startsWith("terraform-provider-sless")) await import("#providers/sless/main.ts");
else await import("./main.ts");
