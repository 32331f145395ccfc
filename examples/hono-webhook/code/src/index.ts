import { Hono } from "hono";
import { isSigned } from "./signature.ts";

// Throwing here makes the deploy red, where checking on each call would let it pass.
const secret = process.env.WEBHOOK_SECRET;
if (!secret) throw new Error("Set WEBHOOK_SECRET.");

const app = new Hono();

app.get("/", (c) => c.text("Send signed deliveries to /github."));

app.post("/github", async (c) => {
  const body = new Uint8Array(await c.req.arrayBuffer());
  if (!isSigned(body, c.req.header("x-hub-signature-256") ?? "", secret)) {
    return c.json({ error: "The signature does not match." }, 401);
  }
  const { action } = await c.req.json<{ action?: string }>();
  return c.json({ event: c.req.header("x-github-event"), action }, 202);
});

export default app;
