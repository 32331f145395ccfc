import { expect, test } from "bun:test";
import { scenario } from "#test/scenario.ts";
import { sharedServer } from "#test/server.ts";
import { terraformTools } from "#test/terraform.ts";
import { describeWith } from "#test/tools.ts";

const server = sharedServer();

const answers = (text: string) => async (terraform) => {
  const response = await fetch(terraform.output("url"));
  expect([response.status, await response.text()]).toEqual([200, text]);
};

for (const tool of terraformTools) {
  describeWith([tool, "python3"], `the examples under ${tool}, installed by init`, () => {
    test("hello-python", async () => {
      await scenario(await server.tenant("local"), {
        tool,
        example: "hello-python",
        steps: [
          {
            async check(terraform) {
              await answers("Hello from Fission via Terraform!")(terraform);
              expect(await (await fetch(`${server.url}/hello`)).text()).toBe(
                "Hello from Fission via Terraform!",
              );
            },
          },
          { files: { "code/main.py": 'def handler():\n    return "edited"\n' }, check: answers("edited") },
        ],
      });
    });

    test("hello-node", async () => {
      await scenario(await server.tenant(), {
        tool,
        example: "hello-node",
        steps: [
          { check: answers("Hello from Node!") },
          { files: { "code/index.js": 'export default () => "edited";\n' }, check: answers("edited") },
        ],
      });
    });
  });
}
