import { isProblem } from "#support/problem.ts";
import { tell } from "./output.ts";
import { program } from "./program.ts";

// Most of the server's code runs only for deploys. Compiling it ten times later saves memory, and calls are as fast.
Bun.unsafe.setJITPolicy(10);

try {
  await program.parseAsync();
  process.exit();
} catch (error) {
  tell(isProblem(error) ? `sless: ${error.message}` : Bun.inspect(error));
  process.exit(1);
}
