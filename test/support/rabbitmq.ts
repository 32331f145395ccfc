import { expect } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Channel, connect } from "amqplib";
import { QUORUM_ARGUMENTS } from "#queue/rabbitmq/topology.ts";
import { Daemon } from "./daemon.ts";
import { eventually } from "./eventually.ts";
import { scratchDirectory } from "./files.ts";
import { freePorts } from "./ports.ts";
import type { Tool } from "./tools.ts";

export const rabbitMqTools: Tool[] = ["rabbitmq-server"];

/** The one on PATH is Debian's wrapper, which runs the system's own broker. */
const SERVER = "/usr/lib/rabbitmq/bin/rabbitmq-server";

/** A real RabbitMQ on loopback, with a port mapper of its own. */
export class RabbitMq {
  readonly password = "p@ss/w0rd-of-the-broker";
  readonly #ports = freePorts(3);
  readonly #home = scratchDirectory();
  #mapper?: Daemon;
  #daemon?: Daemon;

  get url() {
    return `amqp://sless:${encodeURIComponent(this.password)}@127.0.0.1:${this.#ports[0]}`;
  }

  /** Starting again finds the data that was left. */
  async start() {
    const [port, distributionPort, mapperPort] = this.#ports;
    const file = (name: string) => join(this.#home, name);
    mkdirSync(file("log"), { recursive: true });
    writeFileSync(file("plugins"), "[].");
    const settings = [
      `listeners.tcp.1 = 127.0.0.1:${port}`,
      "log.console = true",
      "default_user = sless",
      `default_pass = ${this.password}`,
      // No more than the manual asks for.
      ...["configure", "write", "read"].map(
        (right) => `default_permissions.${right} = ^(sless/|amq.default$)`,
      ),
    ];
    writeFileSync(file("rabbitmq.conf"), `${settings.join("\n")}\n`);
    const env = {
      HOME: this.#home,
      LANG: "C.UTF-8",
      ERL_CRASH_DUMP_SECONDS: "0",
      ERL_EPMD_ADDRESS: "127.0.0.1",
      ERL_EPMD_PORT: String(mapperPort),
      RABBITMQ_NODENAME: "sless-test@localhost",
      RABBITMQ_DIST_PORT: String(distributionPort),
      RABBITMQ_CONF_ENV_FILE: file("rabbitmq-env.conf"),
      RABBITMQ_CONFIG_FILE: file("rabbitmq.conf"),
      RABBITMQ_ADVANCED_CONFIG_FILE: file("advanced.config"),
      RABBITMQ_ENABLED_PLUGINS_FILE: file("plugins"),
      RABBITMQ_MNESIA_BASE: file("data"),
      RABBITMQ_LOG_BASE: file("log"),
      RABBITMQ_PID_FILE: file("pid"),
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS:
        "+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}",
    };

    // Without one the broker would start its own, which outlives it.
    this.#mapper ??= new Daemon("epmd", {}, { env });
    await this.#mapper.until(async () => {
      (await Bun.connect({ hostname: "127.0.0.1", port: mapperPort, socket: { data() {} } })).end();
      return true;
    });
    this.#daemon = new Daemon(SERVER, {}, { env });
    await this.#daemon.until(() => this.#withChannel(async () => true));
  }

  /** Shuts down in good order. */
  async halt() {
    const pid = Number(readFileSync(join(this.#home, "pid"), "utf8"));
    process.kill(pid, "SIGTERM");
    await eventually(() => expect(() => process.kill(pid, 0)).toThrow());
    await this.kill();
  }

  async kill() {
    await this.#daemon?.stop();
  }

  async stop() {
    await this.kill();
    await this.#mapper?.stop();
  }

  has(queue: string) {
    return this.#withChannel((channel) => channel.checkQueue(queue).then(Boolean, () => false));
  }

  /** The broker refuses a declaration that differs from the queue. */
  isQuorum(queue: string) {
    return this.#withChannel((channel) =>
      channel.assertQueue(queue, { arguments: QUORUM_ARGUMENTS }).then(Boolean, () => false),
    );
  }

  async delete(queue: string) {
    await this.#withChannel((channel) => channel.deleteQueue(queue));
  }

  async #withChannel<T>(work: (channel: Channel) => Promise<T>) {
    const connection = await connect(this.url);
    try {
      return await work((await connection.createChannel()).on("error", () => {}));
    } finally {
      await connection.close();
    }
  }
}
