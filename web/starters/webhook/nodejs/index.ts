import { isSigned } from "./signature.ts";

// Throwing as the code loads fails the deploy, which is better than failing every call.
const secret = process.env.WEBHOOK_SECRET ?? "";
if (!secret) throw new Error("Set the secret WEBHOOK_SECRET.");

/** Your work goes here. A delivery can come twice, so it must be safe to repeat. */
async function handleEvent(event: { action?: string }): Promise<void> {
  console.log("Received", event.action);
}

/** An async call that answers 400 or more is retried, which would not help here. */
function refuse(request: Request, status: number, error: string): Response {
  console.warn("Refused:", error);
  const isAsync = request.headers.has("x-sless-attempt");
  return Response.json({ error }, { status: isAsync ? 200 : status });
}

function parseObject(body: Buffer): object | null {
  try {
    const value: unknown = JSON.parse(body.toString());
    return typeof value === "object" && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
}

export default {
  async fetch(request: Request): Promise<Response> {
    const body = Buffer.from(await request.arrayBuffer());
    const signature = request.headers.get("x-hub-signature-256") ?? "";
    if (!isSigned(body, signature, secret)) return refuse(request, 401, "Wrong signature.");

    const event = parseObject(body);
    if (!event) return refuse(request, 400, "The body must be a JSON object.");

    await handleEvent(event);
    return Response.json({ received: true });
  },
};
