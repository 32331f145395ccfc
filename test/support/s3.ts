import { afterAll, beforeAll } from "bun:test";
import { join } from "node:path";
import { S3Client } from "bun";
import { Daemon } from "./daemon.ts";
import { scratchDirectory } from "./files.ts";
import { freePorts } from "./ports.ts";

const accessKey = "sless-tests";
const secretKey = `secret-${crypto.randomUUID()}`;

/** A real SeaweedFS on loopback, whose S3 API refuses whoever lacks the keys. It needs the tool `weed`. */
export class S3Server {
  endpoint = "";
  #filer = "";
  #daemon?: Daemon;

  async start() {
    const identity = { name: "tests", credentials: [{ accessKey, secretKey }], actions: ["Admin"] };
    const directory = scratchDirectory({ "s3.json": JSON.stringify({ identities: [identity] }) });
    const free = freePorts(8);
    const ports = Object.fromEntries(
      ["master", "volume", "filer", "s3"]
        .flatMap((part) => [`${part}.port`, `${part}.port.grpc`])
        .map((flag, index) => [flag, free[index]]),
    );
    this.endpoint = `http://127.0.0.1:${ports["s3.port"]}`;
    this.#filer = `http://127.0.0.1:${ports["filer.port"]}`;
    const flags = {
      ...ports,
      dir: directory,
      ip: "127.0.0.1",
      "ip.bind": "127.0.0.1",
      "master.telemetry": false,
      // A single master, which then waits for no election.
      "master.peers": "none",
      "master.volumeSizeLimitMB": 64,
      "volume.max": 200,
      "volume.minFreeSpace": "100MiB",
      "filer.localSocket": join(directory, "filer.sock"),
      s3: true,
      "s3.config": join(directory, "s3.json"),
      "s3.localSocket": join(directory, "s3.sock"),
      "s3.port.iceberg": 0,
    };
    this.#daemon = new Daemon("weed", flags, { command: ["server"] });
    await this.#daemon.until(async () => {
      const topology = await fetch(`http://127.0.0.1:${ports["master.port"]}/dir/status`);
      await (await this.bucket("ready")).keys();
      return (await topology.json()).Topology.Free > 0;
    });
    // A young master takes one write, and holds the next until it is 15 seconds old. It fails some that come together.
    for (const bucket of ["first", "second"])
      await (await this.bucket(bucket)).client.write("key", bucket.repeat(100));
    return this;
  }

  async stop() {
    await this.#daemon?.stop();
  }

  /** A new, empty bucket. */
  async bucket(bucket: string = crypto.randomUUID()) {
    const { endpoint } = this;
    // Bun's client cannot make one. To SeaweedFS it is a folder.
    await fetch(`${this.#filer}/buckets/${bucket}/`, { method: "POST" });
    const client = new S3Client({ endpoint, bucket, accessKeyId: accessKey, secretAccessKey: secretKey });
    return {
      client,
      options: { endpoint, bucket, accessKey, secretKey },
      settings: {
        SLESS_S3_ENDPOINT: endpoint,
        SLESS_S3_BUCKET: bucket,
        SLESS_S3_ACCESS_KEY: accessKey,
        SLESS_S3_SECRET_KEY: secretKey,
      },
      keys: async () => ((await client.list()).contents ?? []).map(({ key }) => key),
    };
  }
}

/** One server for all the tests of a suite. They keep apart by having different buckets. */
export function sharedS3() {
  const server = new S3Server();
  beforeAll(() => server.start());
  afterAll(() => server.stop());
  return server;
}
