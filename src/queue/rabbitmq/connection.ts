import { type Channel, type ChannelModel, connect } from "amqplib";
import type { Log } from "#support/log.ts";
import { coded } from "#support/messages/index.ts";
import { messageOf, Problem, systemCodeOf } from "#support/problem.ts";

export interface AmqpConnectionOptions {
  url: string;
  /** Closes the connection permanently. */
  signal: AbortSignal;
  log: Log;
}

const CONNECT_TIMEOUT_MS = 5000;
const HEARTBEAT_SEC = "15";
/** A failed attempt is cached for this long, so that a starting broker is not flooded with connections. */
const RECONNECT_DELAY_MS = 500;

/** The error that tenants see. The cause may name the broker's address and user, so it is only logged. */
export function brokerUnavailable(): Problem {
  return new Problem("unavailable", coded("broker_unreachable"));
}

/** The broker's answer about a queue that does not exist. It also closes the channel. */
export function isNotFound(error: unknown): boolean {
  return systemCodeOf(error) === "404";
}

/** amqplib's error when the connection has as many channels as the broker's `channel_max` allows. */
export function isOutOfChannels(error: unknown): boolean {
  return messageOf(error) === "No channels left to allocate";
}

/** One connection to the broker, made when it is first needed and again after it is lost. */
export class AmqpConnection {
  #connection: Promise<ChannelModel> | undefined;
  #lastWarning: string | undefined;
  #isBlocked = false;

  constructor(
    private readonly purpose: string,
    private readonly options: AmqpConnectionOptions,
  ) {}

  /** A broker that is short of memory or disk stops reading from a connection that publishes. */
  get isBlocked(): boolean {
    return this.#isBlocked;
  }

  async open<C extends Channel>(create: (connection: ChannelModel) => Promise<C>): Promise<C> {
    if (this.options.signal.aborted) throw brokerUnavailable();
    this.#connection ??= this.#connect();
    const channel = await create(await this.#connection);
    channel.on("error", (error) => isNotFound(error) || this.#warn(error));
    return channel;
  }

  async #connect(): Promise<ChannelModel> {
    const url = new URL(this.options.url);
    if (!url.searchParams.has("heartbeat")) url.searchParams.set("heartbeat", HEARTBEAT_SEC);
    try {
      const clientProperties = { connection_name: `sless ${this.purpose}` };
      return this.#adopt(
        await connect(url.href, { timeout: CONNECT_TIMEOUT_MS, noDelay: true, clientProperties }),
      );
    } catch (error) {
      this.#warn(error);
      setTimeout(() => this.#forget(), RECONNECT_DELAY_MS).unref();
      throw brokerUnavailable();
    }
  }

  #adopt(connection: ChannelModel): ChannelModel {
    const { signal, log } = this.options;
    const close = (): void => void connection.close().catch(() => {});
    signal.addEventListener("abort", close);
    connection.on("error", (error) => this.#warn(error));
    connection.on("close", (error) => {
      signal.removeEventListener("abort", close);
      if (error) this.#warn(error);
      this.#forget();
    });
    connection.on("blocked", (reason) => {
      this.#isBlocked = true;
      log.warn({ reason }, "The message broker takes no messages");
    });
    connection.on("unblocked", () => {
      this.#isBlocked = false;
    });
    if (signal.aborted) close();
    this.#lastWarning = undefined;
    log.debug({ purpose: this.purpose }, "Connected to the message broker");
    return connection;
  }

  #forget(): void {
    this.#connection = undefined;
    this.#isBlocked = false;
  }

  #warn(error: unknown): void {
    const { signal, log } = this.options;
    const cause = messageOf(error);
    if (cause === this.#lastWarning || signal.aborted) return;
    this.#lastWarning = cause;
    log.warn({ cause, purpose: this.purpose }, "Trouble with the message broker (SLESS_RABBITMQ_URL)");
  }
}
