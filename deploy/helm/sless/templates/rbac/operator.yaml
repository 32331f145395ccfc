# These are there even where the operator is left out, so that tenants' namespaces are ready for it.
# It also shares sless-leases and sless-installation with the server.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sless-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
---
# Across the cluster. It can grant nothing, and neither make nor delete a namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-operator
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  # A tenant's queues are noted on its Namespace.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, update]
  - apiGroups: [sless.io]
    resources: [functions, services, triggers, functionjobs]
    verbs: [list, watch]
  - apiGroups: [fission.io]
    resources: [functions, httptriggers, packages, environments]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sless-operator
  labels: {{- include "sless.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sless-operator }
subjects:
  - { kind: ServiceAccount, name: sless-operator, namespace: {{ .Release.Namespace | quote }} }
---
# The server binds this to the operator in each tenant's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-tenant-operator
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  # Updates are for its finalizer.
  - apiGroups: [sless.io]
    resources: [functions, services, triggers, functionjobs]
    verbs: [get, update]
  - apiGroups: [sless.io]
    resources: [functions/status, services/status, triggers/status, functionjobs/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  - apiGroups: [fission.io]
    resources: [functions, packages, packages/status, environments, httptriggers, timetriggers]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, delete]
  # The receipts of archives.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  {{- if eq .Values.driver "pods" }}
  {{- include "sless.pods.tenantRules" . | nindent 2 }}
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, create, update, delete]
  # Those of release 0.1.20, whose schedules it takes over.
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get, update, delete]
  {{- end }}
