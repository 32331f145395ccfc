import type { IncomingHttpHeaders } from "node:http";
import { parseOrder, totalCents } from "./order.ts";

interface Context {
  request: { body: unknown; headers: IncomingHttpHeaders };
}

/** Is called with each message. If it throws, the message is tried again. */
export default async function work({ request }: Context): Promise<{ total_cents: number }> {
  // A message can come twice, with the same id. Use it to make your work safe to repeat.
  const messageId = request.headers["x-sless-message-id"] ?? "none";
  const order = parseOrder(request.body);
  const total = totalCents(order);
  console.log(`Order ${order.id} comes to ${total} cents (message ${messageId}).`);
  return { total_cents: total };
}
