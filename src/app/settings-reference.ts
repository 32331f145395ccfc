// What each of the server's environment variables means. `npm run docs` makes the tables of
// docs/administration/settings.md from this and the schema's defaults, so links are relative to that page.
import type { Settings } from "./settings.ts";

/** `fallback` says what happens when the variable is unset, for one that has no default in the schema. */
export type SettingReference = [description: string, fallback?: string];

/** These are read where they are needed, and not through the schema. */
type OtherVariable = "SLESS_DATA_DIR" | "SLESS_CACHE_DIR" | "KUBECONFIG";

type Group = Partial<Record<keyof Settings | OtherVariable, SettingReference>>;

const baseImage = (language: string, name: string): SettingReference => [
  `The base image of ${language} functions.`,
  `\`<registry>/base-${name}:<version>\``,
];

const quota = (figure: string): SettingReference => [`Replaces the default quota's ${figure}.`, "Derived"];

export const settingsReference: Record<string, Group> = {
  general: {
    PORT: ["The port of the console, the APIs and the gateway."],
    SLESS_METRICS_PORT: ["The port that serves `/metrics`.", "`9090`; none for `sless up`"],
    SLESS_PUBLIC_URL: ["The base of every URL that sless gives out.", "The address that it listens on"],
    SLESS_ROOT_TENANT: [
      "The tenant whose routes also work without the `/fn/<namespace>` prefix: a subject, id or namespace.",
      "None; the first tenant for `sless up`",
    ],
    SLESS_NAMESPACE_PREFIX: ["A tenant's namespace is this prefix followed by [its id](tenants.md)."],
    SLESS_DATABASE_URL: [
      "A `postgres://…` URL, for history and usage. It is required with more than one replica.",
      "`history.db` in the data directory",
    ],
    SLESS_DATA_DIR: ["The data directory.", "`~/.local/share/sless`"],
    SLESS_CACHE_DIR: ["The cache directory.", "`~/.cache/sless`"],
    SLESS_LOG_LEVEL: [
      "`debug`, `info`, `warn` or `error`. `debug` also logs API reads. The log is JSON, on standard error.",
    ],
    REAPER_INTERVAL: ["How often the background cleanup (the reapers) runs."],
    NAMESPACE_TTL_DAYS: ["How many days an empty, idle tenant is kept. With 0 it is kept forever."],
  },
  hosts: {
    SLESS_APPS_DOMAIN: [
      "Each function gets a host name under this domain. It needs wildcard DNS.",
      "`localhost` for `sless up` on loopback, with no public URL; otherwise none",
    ],
    SLESS_TRUSTED_PROXIES: [
      "The addresses and CIDRs [whose `X-Forwarded-*` headers are trusted](../reference/gateway.md#behind-a-proxy).",
      "None. The chart sets all private ranges if its Service is a ClusterIP",
    ],
    SLESS_DNS_SERVERS: [
      "The DNS servers that are queried to verify a custom domain: addresses, each with an optional port.",
      "The system's",
    ],
    SLESS_ACME_URL: ["A certificate authority's ACME directory, for `sless up`.", "None, so HTTPS is off"],
    SLESS_ACME_EMAIL: ["The contact address that the certificate authority is given."],
    SLESS_HTTPS_PORT: ["The HTTPS port. It is opened only with `SLESS_ACME_URL`."],
    SLESS_CERT_ISSUER: ["On a cluster, cert-manager's ClusterIssuer.", "None, so domains have no TLS"],
  },
  network: {
    SLESS_FUNCTION_NETWORK: [
      "On one machine, the network of every tenant's functions: `host` or `private`.",
      "See [Isolation](isolation.md)",
    ],
    SLESS_EGRESS_ALLOW: [
      "What functions [may reach besides the internet](isolation.md#opening-an-address): addresses, CIDRs (`10.0.5.0/24`, or `10.0.5.0/24:5432` for one port) and, on a cluster, namespaces.",
    ],
    SLESS_CLUSTER_DNS: [
      "On a cluster, the addresses that pods query for DNS.",
      "The nameservers of the server's pod",
    ],
  },
  identity: {
    SLESS_JWKS_URL: [
      "The keys that verify tokens' signatures. They are cached for five minutes, or for an hour while the URL is down. It needs the issuer and the audience.",
    ],
    SLESS_TOKEN_ISSUER: ["The issuer (`iss`) of tokens."],
    SLESS_TOKEN_AUDIENCE: [
      "The audience (`aud`) of tokens. sless refuses a token for another audience, and the gateway passes such a token on to functions.",
    ],
    SLESS_OIDC_CLIENT_ID: ["Turns on [sign-in through the browser](sign-in.md). It needs the issuer."],
    SLESS_OIDC_SCOPES: ["The scopes that the browser sign-in requests."],
    NUBES_ENDPOINT: [
      "The cloud's identity API. sless sends it a GET with the token: 2xx means valid, and 401 or 403 invalid.",
    ],
    SLESS_IDENTITY_CACHE: ["How long a token that the identity API has accepted is cached."],
    FISSION_TEST_MODE: [
      "Accepts the header `X-Test-Sub: <sub>` in place of a token, so **anyone can act as any tenant**.",
    ],
  },
  uploads: {
    SLESS_UPLOAD_DIR: ["The folder for uploads.", "In the data directory, for `sless up`"],
    SLESS_S3_BUCKET: ["An existing bucket for uploads. It needs the endpoint and both keys."],
    SLESS_S3_ENDPOINT: ["The S3 API, such as `https://s3.eu-west-1.amazonaws.com`. Requests are path-style."],
    SLESS_S3_REGION: ["The bucket's region."],
    SLESS_S3_ACCESS_KEY: ["A key that may list the bucket, and get, put and delete its objects."],
    SLESS_S3_SECRET_KEY: ["The secret of that key."],
  },
  queues: {
    SLESS_RABBITMQ_URL: [
      "The broker, as `amqp://user:password@host:5672/vhost` or `amqps://…`. Percent-encode the password.",
      "None. `sless up` uses the data directory, and a cluster has no queues",
    ],
    SLESS_MAX_QUEUES: ["The most queues that a tenant may have, not counting those of async calls."],
    SLESS_MAX_QUEUE_LENGTH: ["The most messages in a queue, including retries and dead letters."],
    SLESS_MAX_MESSAGE_KB: ["The largest message, and the largest body or result of an async call."],
  },
  review: {
    SLESS_REVIEW_URL: [
      "The base URL of an OpenAI-compatible API. sless appends `/chat/completions`.",
      "None, so the review is off",
    ],
    SLESS_REVIEW_MODEL: ["The model's name. It is required with the URL."],
    SLESS_REVIEW_KEY: ["The API key, which is sent as a bearer token."],
    SLESS_REVIEW_MODE: ["`enforce`, or `report` to turn each refusal into a warning."],
    SLESS_REVIEW_EXEMPT: ["The tenants whose code is never sent: subjects, ids or namespaces."],
    SLESS_REVIEW_TIMEOUT: [
      "How long a deploy waits for the review before it continues with a warning. At most `50s`.",
    ],
    SLESS_REVIEW_MAX_KB: ["How much of one deploy's text is sent."],
  },
  cluster: {
    KUBECONFIG: ["The kubeconfig that the server uses.", "The pod's service account"],
    SLESS_NAMESPACE: ["The namespace that the server runs in."],
    SLESS_SERVICE_ACCOUNT: ["The service account that the server runs as."],
    SLESS_INTERNAL_PORT: [
      "A second port, for [calls between functions](../guides/keys.md#calls-between-functions). Tenants' network policies allow it.",
      "None; `8091` in the chart",
    ],
    SLESS_INTERNAL_URL: [
      "The base of the variables `SLESS_FUNCTIONS_URL` and `SLESS_QUEUES_URL`, which functions get.",
      "The public URL; the Service `sless-internal` in the chart",
    ],
    SLESS_REPLICAS: [
      "The number of servers. On Fission each admits an equal share of a function's concurrent calls. The chart sets it to `server.replicas`.",
    ],
    SLESS_DRAIN_DELAY: ["How long the server keeps serving after SIGTERM, while `/health/ready` fails."],
    SLESS_DRAIN_TIMEOUT: ["How long requests in progress may take after that delay."],
  },
  tenants: {
    SLESS_POD_SECURITY: [
      "The Pod Security level of tenants' namespaces: `privileged`, `baseline`, `restricted` or `none`.",
      "Derived",
    ],
    SLESS_CONTAINER_REQUESTS_CPU: ["The CPU request of a container that sets none."],
    SLESS_CONTAINER_REQUESTS_MEMORY: ["The memory request of a container that sets none."],
    SLESS_CONTAINER_LIMITS_CPU: ["The CPU limit of a container that sets none."],
    SLESS_CONTAINER_LIMITS_MEMORY: ["The memory limit of a container that sets none."],
    SLESS_CONTAINER_MAX_CPU: ["The most CPU that one container may have."],
    SLESS_QUOTA_PODS: quota("number of pods"),
    SLESS_QUOTA_PACKAGES: quota("number of Packages"),
    SLESS_QUOTA_REQUESTS_CPU: quota("CPU requests"),
    SLESS_QUOTA_REQUESTS_MEMORY: quota("memory requests"),
    SLESS_QUOTA_LIMITS_CPU: quota("CPU limits"),
    SLESS_QUOTA_LIMITS_MEMORY: quota("memory limits"),
  },
  fission: {
    FISSION_SYSTEM_NAMESPACE: ["The namespace that Fission runs in. The default URLs below follow it."],
    FISSION_ROUTER_URL: ["Fission's router.", "`http://router.fission.svc.cluster.local`"],
    FISSION_ROUTER_INTERNAL_URL: [
      "The router's internal listener.",
      "The Service `router-internal`, if there is one",
    ],
    FISSION_STORAGESVC_URL: ["Fission's storage service.", "`http://storagesvc.fission.svc.cluster.local`"],
    FISSION_EXECUTOR_URL: [
      "Fission's executor. sless tells it which pods have a stream open.",
      "`http://executor.fission.svc.cluster.local`",
    ],
    SLESS_ROUTER_USERNAME: ["The user name, for a router that has authentication turned on."],
    SLESS_ROUTER_PASSWORD: ["The password of that user."],
    SLESS_ALLOWED_IMAGES: [
      "Patterns for the images that tenants' own Environments may use. Any tag or digest matches.",
    ],
    SLESS_FISSION_IMAGES: [
      "The images of all other functions on Fission.",
      "[Pinned releases](operations.md#fissions-images)",
    ],
    SLESS_REGISTRATION_BATCH: [
      "How long changes to Fission's list of namespaces are collected, to be applied together.",
    ],
    SLESS_REGISTRATION_TIMEOUT: ["How long to wait for Fission to register a tenant's namespace."],
  },
  pods: {
    SLESS_DRIVER: [
      "What runs functions on a cluster: `fission`, or `pods`, which needs a registry and a bucket.",
    ],
    SLESS_REGISTRY: ["The registry for functions' images, such as `registry.example.com/sless`."],
    SLESS_REGISTRY_INSECURE: ["Uses plain HTTP for the registry. The nodes must allow that too."],
    SLESS_REGISTRY_PUSH_LOGIN: ["The `username:password` that pushes and deletes images."],
    SLESS_REGISTRY_PULL_LOGIN: ["The `username:password` that pulls images. It must not be able to push."],
    SLESS_NODE_IMAGE: baseImage("Node", "nodejs"),
    SLESS_PYTHON_IMAGE: baseImage("Python", "python"),
    SLESS_GO_IMAGE: baseImage("Go", "go"),
    SLESS_PHP_IMAGE: baseImage("PHP", "php"),
    SLESS_RUBY_IMAGE: baseImage("Ruby", "ruby"),
    SLESS_PERL_IMAGE: baseImage("Perl", "perl"),
    SLESS_CRANE_IMAGE: ["An image that has `crane`, `sh` and `tar`, for builds."],
    SLESS_BUILD_NAMESPACE: ["The namespace that builds run in."],
    SLESS_NPM_REGISTRY: ["A mirror of the npm registry.", "The public one"],
    SLESS_PIP_INDEX_URL: ["A mirror of PyPI.", "The public one"],
    SLESS_GO_PROXY: ["A Go module proxy.", "The public one"],
    SLESS_COMPOSER_REPOSITORY: ["A mirror of Packagist.", "The public one"],
    SLESS_GEM_MIRROR: ["A mirror that is used in place of rubygems.org."],
    SLESS_SWEEP_AFTER: [
      "How long [an image](pods-driver.md#images) or stored code is kept once nothing refers to it.",
    ],
    SLESS_IDLE_TIMEOUT: ["How long after its last call a function scales to zero pods. At least `5s`."],
    SLESS_INGRESS_HOST: [
      "The host of the Ingresses that routes get when `SLESS_PUBLIC_URL` is unset.",
      "Any host",
    ],
    SLESS_INGRESS_CLASS: ["The class of those Ingresses.", "The cluster's default"],
  },
  limits: {
    MAX_FUNCTIONS_PER_USER: [
      "A tenant's functions, across all APIs, unless it has its own quota. It may have ten times as many objects of each other kind.",
    ],
    SLESS_RATE_LIMIT: ["A tenant's calls per second, on each replica. 0 turns the limit off."],
    SLESS_CONCURRENCY_LIMIT: [
      "A tenant's calls in progress and open WebSockets, on each replica. 0 turns the limit off.",
    ],
    FISSION_INVOKE_TIMEOUT: [
      "The timeout of a call through the console API. The console and `sless invoke` add the function's own timeout to it.",
    ],
    SLESS_MAX_ARCHIVE_MB: ["The size of an archive, zipped."],
    SLESS_MAX_UNPACKED_MB: ["The size of an archive, unpacked."],
    SLESS_MAX_ARCHIVE_FILES: ["The number of files in an archive, or in code that is sent as text."],
    SLESS_MAX_INLINE_MB: ["The size of code that is sent as text."],
    SLESS_BUILD_CONCURRENCY: [
      "Concurrent builds, on one machine or with the pods driver. A tenant may use half, and further builds [wait](../reference/builds.md#waiting-for-a-slot).",
    ],
    SLESS_BUILD_DISK_MB: [
      "The [disk space](../reference/builds.md#disk) of one build, on one machine or with the pods driver.",
    ],
    SLESS_MAX_BODY_MB: [
      "The size of a request or a response through the gateway, and of a WebSocket message from a function.",
    ],
    SLESS_BODY_MEMORY_MB: [
      "The memory for all [request bodies](../reference/gateway.md#request-bodies), on each replica.",
    ],
    SLESS_BODY_DISK_MB: [
      "The disk space for all request bodies, on each replica: in the data directory, or on a cluster in `/tmp`.",
    ],
    SLESS_MAX_WEBSOCKET_KB: [
      "The size of a WebSocket message from a caller. Each open socket may hold one in memory, outside the two budgets above.",
    ],
    SLESS_MAX_DOMAINS: ["A tenant's custom domains."],
    SLESS_MAX_KEYS: ["A tenant's API keys."],
    SLESS_KEPT_VERSIONS: ["The versions that a function keeps besides those that serve, from 1 to 100."],
    SLESS_MAX_ENV_KB: ["The size of one function's environment variables, including those of its build."],
    SLESS_MAX_MEMORY_MB: ["The highest `memory_mb` of a function."],
    SLESS_HISTORY_DAYS: ["How many days calls and logs are kept."],
    SLESS_HISTORY_MB: [
      "The size of one tenant's calls and logs. The logs' search index is not counted: it adds about 40%, and more for long lines.",
    ],
    SLESS_AUDIT_DAYS: ["How many days the audit trail is kept."],
  },
};
