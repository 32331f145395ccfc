{{/* What it takes to deploy a function as pods in a tenant's namespace. The server and the operator both do. */}}
{{- define "sless.pods.tenantRules" -}}
- apiGroups: [""]
  resources: [pods]
  verbs: [get, create]
# For the login that pulls, and for owner references.
- apiGroups: [""]
  resources: [secrets]
  verbs: [update]
{{- range $group, $resources := dict "" "services, configmaps" "apps" "deployments" "autoscaling" "horizontalpodautoscalers" }}
- apiGroups: [{{ quote $group }}]
  resources: [{{ $resources }}]
  verbs: [get, list, create, update, delete]
{{- end }}
{{- end }}
