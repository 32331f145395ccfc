import { createHmac, timingSafeEqual } from "node:crypto";

function isSigned(body, signature) {
  const digest = createHmac("sha256", process.env.WEBHOOK_SECRET).update(body).digest("hex");
  const [expected, given] = [Buffer.from(`sha256=${digest}`), Buffer.from(signature ?? "")];
  return given.length === expected.length && timingSafeEqual(given, expected);
}

export default {
  async fetch(request) {
    const body = Buffer.from(await request.arrayBuffer());
    // The sender has had its 202. An error here would only be retried, and then reported.
    if (!isSigned(body, request.headers.get("x-hub-signature-256")))
      return Response.json({ ignored: "The signature does not match." });

    const { order } = JSON.parse(body);
    console.log(`Passing order ${order} on`);
    const answer = await fetch(process.env.WAREHOUSE_URL, {
      method: "POST",
      // A call may be made twice. Its id is the same each time, so the warehouse can tell.
      headers: {
        "content-type": "application/json",
        "idempotency-key": request.headers.get("x-sless-message-id"),
      },
      body,
    });
    if (!answer.ok) throw new Error(`The warehouse answered ${answer.status}.`);
    return Response.json({ shipped: order });
  },
};
