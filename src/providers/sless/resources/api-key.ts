import type { KeyView } from "#api/console/results.ts";
import { validateKeyLifetime, validateKeyName } from "#auth/key-rules.ts";
import { scopes } from "#auth/principal.ts";
import { refuseOtherTenants } from "#providers/common/identity.ts";
import { duration, notEmpty, quoting } from "#providers/common/validators.ts";
import { apiOf, type Client, type Context } from "#providers/sless/api.ts";
import { objectName } from "#providers/sless/lifecycle.ts";
import { parseJson } from "#support/json.ts";
import { ignoring, problemInAnswer } from "#support/problem.ts";
import * as tf from "#terraform-plugin/index.ts";

const fixed = { computed: true, stable: true } as const;

const schema = {
  name: tf.string("A name that says what the key is for, such as `ci`.", {
    required: true,
    replaces: true,
    validate: quoting(validateKeyName),
  }),
  scopes: tf.set("What the key may do. `deploy` includes `read`.", tf.element.choice(scopes), {
    required: true,
    replaces: true,
    validate: notEmpty,
  }),
  functions: tf.set(
    "The functions that the key is limited to. By default it applies to all functions.",
    tf.element.string({ validate: objectName }),
    {
      replaces: true,
      keepsEmpty: true,
      validate: notEmpty,
    },
  ),
  expires_in: tf.string(
    "How long the key is valid, such as `90d`. After it expires, the next plan creates a new key.",
    {
      replaces: true,
      validate: quoting(validateKeyLifetime),
      equal: duration.equal,
    },
  ),
  id: tf.string("`namespace/id`.", fixed),
  key: tf.string(
    "The secret key, which is stored in Terraform's state. The platform cannot return it again, so a key cannot be imported.",
    {
      ...fixed,
      sensitive: true,
    },
  ),
  expires_at: tf.string("When the key expires, if it does.", fixed),
};

type State = tf.State<typeof schema>;

const KEYS = "/console/api/keys";

export const apiKey = tf.defineResource<typeof schema, Client>({
  description:
    "An API key. Any change replaces the key. Destroying it revokes the key, and every key that was created with it.",
  schema,

  async create({ planned: { name, scopes, functions, expires_in } }, context) {
    const { client, namespace } = apiOf(context);
    // It is sent once, since a repeat would leave a key that nobody holds.
    const response = await client.fetch({
      method: "POST",
      path: KEYS,
      json: { name, scopes, functions, expires_in },
    });
    const { id, key, expires_at, ...refusal } = Object(parseJson(await response.text()));
    if (key) return { id: `${namespace}/${id}`, key, expires_at };
    throw problemInAnswer(response.status, refusal);
  },

  async read(state, context) {
    if (!context.client.api) return {};
    const id = keyIdOf(state, context);
    const found = (await apiOf(context).client.json<KeyView[]>({ path: KEYS })).find((key) => key.id === id);
    return found ? { expires_at: found.expires_at } : undefined;
  },

  plan({ prior, replace }) {
    if (!prior?.expires_at || Date.parse(prior.expires_at) > Date.now()) return undefined;
    replace("expires_at");
    return { expires_at: tf.UNKNOWN };
  },

  async delete(state, context) {
    await apiOf(context)
      .client.send({ method: "DELETE", path: `${KEYS}/${keyIdOf(state, context)}` })
      .catch(ignoring("not_found"));
  },
});

function keyIdOf({ id }: State, context: Context): string | undefined {
  refuseOtherTenants(id, apiOf(context).namespace);
  return id?.split("/")[1];
}
