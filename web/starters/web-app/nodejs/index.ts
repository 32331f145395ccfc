import { readFileSync } from "node:fs";
import { Hono } from "hono";
import { page } from "./page.ts";

const styles = readFileSync("static/style.css", "utf8");

function greet(name: string | undefined): string {
  return `Hello, ${name?.trim() || "world"}!`;
}

const app = new Hono();

app.get("/", (c) => {
  // The app may answer below a path, and its links must stay there.
  const base = c.req.header("x-forwarded-prefix") ?? "";
  return c.html(page(base, greet(c.req.query("name"))));
});

app.get("/static/style.css", (c) => c.body(styles, 200, { "content-type": "text/css" }));

app.get("/api/greeting", (c) => c.json({ message: greet(c.req.query("name")) }));

export default app;
