import { noToken, signIn } from "#providers/common/platform.ts";
import { RouteMoves } from "#providers/common/route-moves.ts";
import { httpUrl } from "#providers/common/validators.ts";
import * as tf from "#terraform-plugin/index.ts";
import { type Client, openApi } from "./api.ts";
import { apiKey } from "./resources/api-key.ts";
import { domain } from "./resources/domain.ts";
import { job } from "./resources/job.ts";
import { trigger } from "./resources/trigger.ts";
import { service, slessFunction } from "./resources/workload.ts";

const schema = {
  endpoint: tf.string("The address of the platform. The default is `SLESS_ENDPOINT`.", { validate: httpUrl }),
  token: tf.string(
    "The tenant's token or an API key, which determines the namespace. The default is `SLESS_API_TOKEN`.",
    {
      sensitive: true,
    },
  ),
  nubes_endpoint: tf.string(
    "The address of the platform's identity API. If it is set, the provider first checks the token there. The default is `NUBES_ENDPOINT`.",
    { validate: httpUrl },
  ),
};

export const provider = tf.defineProvider({
  description: "Manages functions, services, triggers, jobs, domains and API keys on a sless platform.",
  schema,
  resources: {
    sless_function: slessFunction,
    sless_service: service,
    sless_trigger: trigger,
    sless_job: job,
    sless_domain: domain,
    sless_api_key: apiKey,
  },

  async configure(config, context): Promise<Client> {
    const moves = new RouteMoves();
    if (!tf.isKnown(config)) return { moves };
    const endpoint = config.endpoint ?? urlIn("SLESS_ENDPOINT");
    if (!endpoint)
      throw new tf.DiagnosticError("No endpoint", "Set endpoint, or SLESS_ENDPOINT.", "endpoint");
    const token = config.token ?? process.env.SLESS_API_TOKEN;
    if (!token) throw noToken(endpoint, "SLESS_API_TOKEN");

    const identityEndpoint = config.nubes_endpoint ?? urlIn("NUBES_ENDPOINT");
    const { platform, account } = await signIn({ endpoint, token, identityEndpoint }, context);
    return { api: await openApi(platform.client, account.namespace), moves };
  },
});

function urlIn(variable: string): string | null {
  const url = process.env[variable];
  if (!url) return null;
  const complaint = httpUrl(url);
  if (complaint) throw new tf.DiagnosticError(`Invalid ${variable}`, complaint);
  return url;
}
