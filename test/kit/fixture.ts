import { pause } from "#support/async.ts";
import { parseDuration } from "#support/duration.ts";
import { Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import * as tf from "#terraform-plugin/index.ts";
import type { Shelf } from "./shelf.ts";

// A provider of notes, kept as JSON files in a directory, which uses every feature of the kit.

type Client = Shelf | "offline";

function online({ client }: tf.Context<Client>): Shelf {
  if (client === "offline") throw new Problem("unavailable", "The directory is not known yet.");
  return client;
}

const lowerCase = (text: string) => (text === text.toLowerCase() ? undefined : "It must be in lower case.");
const portSchema = {
  port: tf.integer("A port.", { required: true, validate: (port) => (port > 0 ? undefined : "Too low.") }),
  protocol: tf.choice("Its protocol.", ["tcp", "udp"], { default: "tcp" }),
};

const schema = {
  name: tf.string("The name.", { required: true, replaces: true, validate: lowerCase }),
  text: tf.string("The text."),
  source: tf.string("A file to take the text from."),
  digest: tf.string("The hash of the source.", { computed: true, stable: true }),
  uid: tf.string("New with each note.", { computed: true, stable: true }),
  revision: tf.integer("Counts writes.", { computed: true }),
  owner: tf.string("The owner.", { optional: true, computed: true, stable: true }),
  colour: tf.string("The colour.", { default: "yellow" }),
  ttl: tf.string("Stored in milliseconds.", { equal: (a, b) => parseDuration(a) === parseDuration(b) }),
  pinned: tf.bool("Whether it is pinned.", { default: false }),
  numbers: tf.list("Any numbers.", tf.element.number()),
  tags: tf.set("Tags.", tf.element.string({ validate: lowerCase })),
  labels: tf.map("Labels.", tf.element.string(), { validateKey: lowerCase }),
  password: tf.string("Never read back.", { sensitive: true }),
  main: tf.object("One port.", portSchema),
  ports: tf.list("Ports in order.", tf.element.object(portSchema)),
  named: tf.map("Ports by name.", tf.element.object(portSchema)),
  rule: tf.blocks("Ports as blocks.", portSchema),
  timeouts: tf.block("Limits.", { create: tf.string("For creating.", { default: "5m" }) }),
};
type Note = tf.State<typeof schema>;

async function digestOf(source: string | null | tf.Unknown) {
  return typeof source === "string" ? sha256Hex(await Bun.file(source).bytes()) : source;
}

/** Stores a note as an API would: in its own spelling, and without what only Terraform cares about. */
async function write(note: Note, source: string | null, context: tf.ResourceContext<Client>) {
  const shelf = online(context);
  if (note.text === "refuse") throw new Problem("invalid", `Refused ${note.password} for ${shelf.token}.`);
  if (note.text === "hang") {
    shelf.write("hanging", {});
    await pause(600_000, context.signal);
  }
  const revision = Number(context.privateState.writes ?? 0) + 1;
  context.privateState.writes = revision;
  const { password, timeouts, numbers, source: _, ...kept } = note;
  const stored = {
    ...kept,
    revision,
    uid: note.uid ?? crypto.randomUUID(),
    owner: note.owner ?? "nobody",
    digest: source && sha256Hex(await Bun.file(source).bytes()),
    ttl: note.ttl && `${parseDuration(note.ttl)}ms`,
    labels: note.labels ?? {},
    tags: note.tags?.toSorted().reverse() ?? [],
  };
  shelf.write(note.name, { ...stored, seen: numbers?.map(String) });
  return stored;
}

const note = tf.defineResource({
  description: "A note.",
  schema,
  upgrades: [({ body = null, ...rest }) => ({ ...rest, text: body })],
  validate({ text, source, pinned }, report) {
    if (text !== null && source !== null) report.error("Two texts", "Set text or source.", "source");
    if (pinned === true) report.warn("Pinned", "Pins fall out.", "pinned");
  },
  async plan({ config, prior, plan, replace }) {
    const digest = await digestOf(config.source);
    if (prior?.colour === "black" && plan.colour !== "black") replace("colour");
    return { ...plan, digest, source: prior && digest === prior.digest ? prior.source : plan.source };
  },
  async create({ planned, config, checkpoint }, context: tf.ResourceContext<Client>) {
    const stored = await write(planned, config.source, context);
    checkpoint(stored);
    if (planned.text === "half") throw new tf.DiagnosticError("Half made", "The ink ran out.", "text");
    return stored;
  },
  read: ({ name }, context) => online(context).read<Note>(name),
  update: ({ planned, config }, context) => write(planned, config.source, context),
  delete: ({ name }, context) => online(context).remove(name),
  import: (name, context) => ({ name, source: online(context).read<Note>(name)?.digest ? "" : null }),
});

const page = tf.defineDataSource({
  description: "A web page.",
  schema: {
    url: tf.string("Where it is.", { required: true }),
    lines: tf.list("What it says.", tf.element.string(), { computed: true }),
  },
  async read({ url }, { signal, warn }: tf.Context<Client>) {
    const text = await (await fetch(url, { signal })).text();
    if (text === "") warn("Blank page", "It says nothing.", "url");
    return { lines: text.split("\n").filter(Boolean) };
  },
});

tf.serve(
  tf.defineProvider({
    description: "Notes.",
    schema: {
      directory: tf.string("Where notes are kept.", { required: true }),
      token: tf.string("A credential.", { sensitive: true }),
      exec: tf.block("A credential helper.", { command: tf.string("The program.", { required: true }) }),
    },
    async configure({ directory, token, exec }, { warn }): Promise<Client> {
      if (exec !== null) warn("Ignoring exec", "Notes need no helper.", "exec");
      if (!tf.isKnown(directory) || !tf.isKnown(token)) return "offline";
      const { Shelf } = await import("./shelf.ts");
      return new Shelf(directory, token);
    },
    resources: { kit_note: note },
    dataSources: { kit_page: page },
  }),
);
