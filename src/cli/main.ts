import { isProblem } from "#support/problem.ts";
import { tell } from "./output.ts";
import { program } from "./program.ts";

// The JIT then waits for ten times as many runs before it compiles a function. That saves the server memory for the
// code that only deploys use, and warm calls are as fast.
Bun.unsafe.setJITPolicy(10);

try {
  await program.parseAsync();
  process.exit();
} catch (error) {
  tell(isProblem(error) ? `sless: ${error.message}` : Bun.inspect(error));
  process.exit(1);
}
