// AMQP cannot look into a queue, so its messages are taken and then given back.

import type { Channel, GetMessage } from "amqplib";
import { MOST_READ } from "#queue/broker.ts";
import type { Message } from "#queue/message.ts";
import { waitUntil } from "#support/async.ts";
import { decode } from "./encoding.ts";

/** Another request may take or purge the messages meanwhile, so their return is not awaited for longer. */
const RETURN_MS = 2000;

export async function take(channel: Channel, queue: string, most: number): Promise<GetMessage[]> {
  const taken: GetMessage[] = [];
  while (taken.length < most) {
    const stored = await channel.get(queue);
    if (!stored) break;
    taken.push(stored);
  }
  return taken;
}

/** A quorum queue puts messages back behind those that it got back before, so the same number is always taken. */
export async function peek(channel: Channel, queue: string): Promise<GetMessage[]> {
  const taken = await take(channel, queue, MOST_READ);
  await giveBack(channel, queue, taken.length + (taken.at(-1)?.fields.messageCount ?? 0));
  return taken;
}

/** Finds the message with this id. With `beforeRemoval` it leaves the queue once that has resolved. */
export async function pick(
  channel: Channel,
  queue: string,
  id: string,
  beforeRemoval?: (message: Message) => Promise<void>,
): Promise<Message | undefined> {
  let [count, left] = [0, Number.POSITIVE_INFINITY];
  let found: GetMessage | undefined;
  while (!found && left > 0) {
    const batch = await take(channel, queue, MOST_READ);
    count += batch.length;
    left = batch.at(-1)?.fields.messageCount ?? 0;
    found = batch.find(({ properties }) => properties.messageId === id);
  }
  const message = found && decode(found);
  if (found && message && beforeRemoval) {
    await beforeRemoval(message);
    channel.ack(found);
    count--;
  }
  await giveBack(channel, queue, count + left);
  return message;
}

/** A quorum queue takes messages back only after a write of its own, and until then the next request would miss them. */
async function giveBack(channel: Channel, queue: string, count: number): Promise<void> {
  channel.nackAll();
  await waitUntil(async () => (await channel.checkQueue(queue)).messageCount >= count, RETURN_MS);
}
