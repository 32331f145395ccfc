import { isProblem } from "#support/problem.ts";
import { tell } from "./output.ts";
import { program } from "./program.ts";

try {
  await program.parseAsync();
  process.exit();
} catch (error) {
  tell(isProblem(error) ? `sless: ${error.message}` : Bun.inspect(error));
  process.exit(1);
}
