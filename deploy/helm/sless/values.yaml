image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  # The chart's appVersion, if empty.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# The base of every URL given out. If empty, it is the Ingress's host, or else the Service's name.
publicUrl: ""

# Each function also answers at <name>-<tenant's id>.<this>. It needs wildcard DNS, and is best a registered domain
# apart from the console's.
appsDomain: ""

# The addresses and CIDRs of the proxies whose X-Forwarded-* headers are believed. If empty, and the Service is a
# ClusterIP, which only the cluster's own proxies reach, it is all private addresses.
trustedProxies: []

# A tenant's namespace is this and its id. Choose it before the first tenant.
namespacePrefix: fission-

# How tokens are checked. One of the two is required.
identity:
  jwks:
    url: ""
    issuer: ""
    audience: ""
  # With jwks.issuer, the console and `sless login` sign in through that provider. jwks.url is then optional.
  oidcClientId: ""
  # The cloud's identity API.
  endpoint: ""

# A Secret that holds a postgres:// URL. Without one there can be one replica only, whose history and usage
# end with its pod.
database:
  existingSecret: ""
  key: url

# A Secret with the key `url`: amqp://user:password@host/vhost. Without it there are no queues or async calls.
rabbitmq:
  existingSecret: ""

# A Secret with the keys `accessKey` and `secretKey`, for the bucket that settings.SLESS_S3_BUCKET names.
s3:
  existingSecret: ""

# A Secret with the key `key`, if the reviewer at settings.SLESS_REVIEW_URL needs one.
review:
  existingSecret: ""

# What runs the functions of the sless API: `fission`, or `pods`, which needs the next section and S3.
driver: fission

pods:
  # Such as registry.example.com/sless. It holds the base images, and gets a repository for each tenant.
  registry: ""
  # A Secret with the keys `push` and `pull`, each username:password. Tenants' namespaces get only the second,
  # and what it pulls of their code is encrypted.
  existingSecret: ""
  # The chart makes this namespace. Tenants' install scripts run there.
  buildNamespace: sless-builds
  # Builds reach DNS and the internet. For a registry, S3 or a mirror that is private, add a NetworkPolicy's peers,
  # or its egress rules, which have `to` and can name `ports`.
  buildEgress: []

fission:
  # False where there is no Fission, which needs driver: pods.
  enabled: true
  namespace: fission
  # True for Fission before 1.27, or with tenancy.mode=static. It lets the server edit Fission's Deployments.
  staticTenancy: false
  # True if, and only if, Fission has networkPolicy.enabled. Without Fission's policies, ours would shut out
  # everybody else.
  networkPolicy: false
  # Fission's router.internalPort, for that policy.
  routerInternalPort: 8889
  # A Secret with the keys `username` and `password`, if Fission has authentication.enabled.
  routerAccount:
    existingSecret: ""

# Any other setting, by its variable's name, as in MAX_FUNCTIONS_PER_USER: 50.
settings: {}

server:
  replicas: 2
  drain:
    # How long a pod goes on serving after it is told to stop, while proxies learn of that.
    delaySeconds: 5
    # How long it then waits for the requests under way.
    timeoutSeconds: 20
  # Calls to Fission and Kubernetes that one replica has open at once. Bun's own limit is 256, and further
  # calls wait in line, whoever's they are.
  maxOutgoingRequests: 16384
  resources:
    requests:
      cpu: 250m
      memory: 256Mi
    limits:
      memory: 2Gi
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # For a private certificate authority, say: mount it, and name it in NODE_EXTRA_CA_CERTS.
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

# Runs the objects of the sless API. It reads tenants' code from settings.SLESS_S3_BUCKET, or from
# settings.SLESS_UPLOAD_DIR on a volume that all pods share, and is left out if neither is set. It has the
# server's settings, secrets, extraEnv, extraVolumes and extraVolumeMounts.
operator:
  # One leads, and the others stand by.
  replicas: 2
  resources:
    requests:
      cpu: 100m
      memory: 256Mi
    limits:
      memory: 2Gi
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

monitoring:
  # For the two objects below, by which your Prometheus selects them. Both need the Prometheus Operator's CRDs.
  labels: {}
  # Scrapes the server and the operator.
  serviceMonitor:
    enabled: false
  # A PrometheusRule with the alerts of files/alerts.yaml.
  alerts:
    enabled: false
    # Names of alerts to leave out.
    disabled: []
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: true
    # Where the sidecar looks, if not in this release's namespace.
    namespace: ""
    labels:
      grafana_dashboard: "1"

service:
  type: ClusterIP
  port: 80
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  # A Secret with the host's certificate.
  tlsSecret: ""
  # A Secret with the certificate of *.<appsDomain>.
  appsTlsSecret: ""
  # The ClusterIssuer from which cert-manager gets the certificates of tenants' custom domains. Each has an Ingress
  # of its own, of the class above, even if `enabled` is false. Without an issuer they have no TLS.
  clusterIssuer: ""
  annotations: {}
