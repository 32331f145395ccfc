import { expect, test } from "bun:test";
import { Server } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";

const FACTORY = `
import flask, os, pathlib
def create_app():
    app = flask.Flask(__name__, instance_relative_config=True)
    os.makedirs(app.instance_path, exist_ok=True)
    note = pathlib.Path(app.instance_path, "note")
    note.write_text("kept")
    app.get("/")(lambda: note.read_text())
    return app
`;

describeWith(["python3"], "A Flask app", () => {
  test("can make its instance folder, though the code's folder is read-only", async () => {
    await using server = await new Server({}).start();
    const tenant = await server.tenant("owner");
    await tenant.deploy("blog", { "flaskr/__init__.py": FACTORY }, { runtime: "python" });
    expect(await (await tenant.call("/blog")).text()).toBe("kept");
  });
});
