// Libraries that people use, each in the way that once failed.
import { expect, test } from "bun:test";
import { sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";

const server = sharedServer();
const PYTHON = { runtime: "python" };

describeWith(["python3"], "a Python function", () => {
  test("gets the requests that its pyproject.toml pins, not the runtime's", async () => {
    const tenant = await server.tenant();
    const code = {
      "main.py": "import requests\n\ndef main():\n    return requests.__version__\n",
      "pyproject.toml": '[project]\nname = "app"\nversion = "0.1.0"\ndependencies = ["requests==2.28.2"]\n',
    };
    await tenant.deploy("f", code, PYTHON);
    expect(await tenant.text("/f")).toBe("2.28.2");
  });

  test("keeps one httpx.AsyncClient for all its calls", async () => {
    using peer = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("pong") });
    const tenant = await server.tenant();
    const handler = `import httpx
client = httpx.AsyncClient(trust_env=False)

async def main():
    return (await client.get("${peer.url}")).text
`;
    await tenant.deploy("f", { "main.py": handler, "requirements.txt": "httpx==0.28.1\n" }, PYTHON);
    for (let call = 0; call < 4; call++) expect(await tenant.text("/f")).toBe("pong");
  });

  test("imports pandas in 128 MB, and with too little is told to raise memory_mb", async () => {
    const tenant = await server.tenant();
    const code = {
      "main.py": "import pandas\n\ndef main():\n    return str(pandas.Series([1, 2]).sum())\n",
      "requirements.txt": "pandas==2.2.3\nnumpy==2.1.3\n",
    };
    await tenant.deploy("f", code, { ...PYTHON, memoryMb: 128 });
    expect(await tenant.text("/f")).toBe("3");
    await expect(tenant.deploy("f", code, { ...PYTHON, memoryMb: 48 })).rejects.toThrow(/memory.*memory_mb/s);
  });
});
