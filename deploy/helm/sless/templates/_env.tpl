{{/* The server and the operator have the same settings and secrets. */}}

{{- define "sless.env" -}}
{{- $private := eq .Values.service.type "ClusterIP" | ternary (list "10.0.0.0/8" "172.16.0.0/12" "192.168.0.0/16" "100.64.0.0/10" "fc00::/7") list }}
{{- $derived := dict
  "HOME" "/tmp"
  "BUN_CONFIG_MAX_HTTP_REQUESTS" .Values.server.maxOutgoingRequests
  "FISSION_SYSTEM_NAMESPACE" .Values.fission.namespace
  "NUBES_ENDPOINT" .Values.identity.endpoint
  "SLESS_APPS_DOMAIN" .Values.appsDomain
  "SLESS_CERT_ISSUER" .Values.ingress.clusterIssuer
  "SLESS_BUILD_NAMESPACE" .Values.pods.buildNamespace
  "SLESS_DRIVER" .Values.driver
  "SLESS_INGRESS_CLASS" .Values.ingress.className
  "SLESS_INGRESS_HOST" .Values.ingress.host
  "SLESS_INTERNAL_PORT" "8091"
  "SLESS_INTERNAL_URL" (printf "http://sless-internal.%s.svc:8091" .Release.Namespace)
  "SLESS_OIDC_CLIENT_ID" .Values.identity.oidcClientId
  "SLESS_REGISTRY" .Values.pods.registry
  "SLESS_DRAIN_DELAY" (printf "%ds" (int .Values.server.drain.delaySeconds))
  "SLESS_DRAIN_TIMEOUT" (printf "%ds" (int .Values.server.drain.timeoutSeconds))
  "SLESS_JWKS_URL" .Values.identity.jwks.url
  "SLESS_NAMESPACE" .Release.Namespace
  "SLESS_NAMESPACE_PREFIX" .Values.namespacePrefix
  "SLESS_PUBLIC_URL" (include "sless.publicUrl" .)
  "SLESS_REPLICAS" (max 1 (int .Values.server.replicas))
  "SLESS_SERVICE_ACCOUNT" "sless"
  "SLESS_TOKEN_AUDIENCE" .Values.identity.jwks.audience
  "SLESS_TOKEN_ISSUER" .Values.identity.jwks.issuer
  "SLESS_TRUSTED_PROXIES" (join "," (.Values.trustedProxies | default $private))
}}
{{- range $name, $value := merge $derived .Values.settings }}
{{- /* Helm reads numbers as floats, and would print a million as 1e+06. */}}
{{- with kindIs "string" $value | ternary $value (toJson $value) }}
- name: {{ $name }}
  {{- /* Kubernetes would expand $(NAME). */}}
  value: {{ replace "$" "$$" . | quote }}
{{- end }}
{{- end }}
{{- with .Values.database.existingSecret }}
- name: SLESS_DATABASE_URL
  valueFrom:
    secretKeyRef: { name: {{ quote . }}, key: {{ quote $.Values.database.key }} }
{{- end }}
{{- with .Values.rabbitmq.existingSecret }}
- name: SLESS_RABBITMQ_URL
  valueFrom:
    secretKeyRef: { name: {{ quote . }}, key: url }
{{- end }}
{{- with .Values.fission.routerAccount.existingSecret }}
- name: SLESS_ROUTER_USERNAME
  valueFrom:
    secretKeyRef: { name: {{ quote . }}, key: username }
- name: SLESS_ROUTER_PASSWORD
  valueFrom:
    secretKeyRef: { name: {{ quote . }}, key: password }
{{- end }}
{{- with .Values.s3.existingSecret }}
- name: SLESS_S3_ACCESS_KEY
  valueFrom:
    secretKeyRef: { name: {{ quote . }}, key: accessKey }
- name: SLESS_S3_SECRET_KEY
  valueFrom:
    secretKeyRef: { name: {{ quote . }}, key: secretKey }
{{- end }}
{{- with .Values.review.existingSecret }}
- name: SLESS_REVIEW_KEY
  valueFrom:
    secretKeyRef: { name: {{ quote . }}, key: key }
{{- end }}
{{- with .Values.server.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}
