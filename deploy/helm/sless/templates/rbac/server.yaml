apiVersion: v1
kind: ServiceAccount
metadata:
  name: sless
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
---
# Across the cluster. There is nothing here on Secrets, ConfigMaps or pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-server
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [fission.io]
    resources: [functions, httptriggers, timetriggers, packages, environments]
    verbs: [list, watch]
  - apiGroups: [sless.io]
    resources: [functions, services, triggers, functionjobs]
    verbs: [list, watch]
  - apiGroups: [fission.io]
    resources: [fissiontenants]
    verbs: [get, list, create, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [get, create, update]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    verbs: [bind]
    resourceNames:
      - sless-tenant-manager
      - sless-tenant-operator
      {{- if .Values.fission.staticTenancy }}
      - sless-fission-fetcher
      - sless-fission-builder
      - sless-fission-objects
      - sless-fission-reader
      - sless-fission-workloads
      - sless-fission-observer
      - sless-fission-router
      {{- end }}
  # For tenants' network policies: the API server's addresses, the cluster's DNS Service, and whether Cilium runs.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    resourceNames: [kubernetes]
    verbs: [get]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [ciliumnetworkpolicies.cilium.io]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sless-server
  labels: {{- include "sless.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sless-server }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: {{ .Release.Namespace | quote }} }
---
# In its own namespace: locks, leadership and the state of schedules.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sless-leases
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sless-leases
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sless-leases }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: {{ .Release.Namespace | quote }} }
  - { kind: ServiceAccount, name: sless-operator, namespace: {{ .Release.Namespace | quote }} }
{{- if .Values.fission.enabled }}
---
# In Fission's namespace: finding out what is installed, and signing calls to it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sless-installation
  namespace: {{ .Values.fission.namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [fission-internal-auth]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sless-installation
  namespace: {{ .Values.fission.namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sless-installation }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: {{ .Release.Namespace | quote }} }
  - { kind: ServiceAccount, name: sless-operator, namespace: {{ .Release.Namespace | quote }} }
{{- end }}
---
# The server binds this to itself in each tenant's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-tenant-manager
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [fission.io]
    resources: ["*"]
    verbs: [get, list, watch, create, update, delete]
  # Their status is the operator's to write.
  - apiGroups: [sless.io]
    resources: [functions, services, triggers, functionjobs]
    verbs: [get, list, create, update, delete]
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [pods, pods/log, events, resourcequotas]
    verbs: [get, list, watch]
  # Those of a function that is gone.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  - apiGroups: [""]
    resources: [resourcequotas, limitranges]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get, create]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, create, update]
  - apiGroups: [cilium.io]
    resources: [ciliumnetworkpolicies]
    verbs: [get, create, update]
  # For `sless doctor`. Without the pods driver, an admission policy takes these pods only in a dry run.
  - apiGroups: ["", networking.k8s.io]
    resources: [limitranges, networkpolicies]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
  {{- if eq .Values.driver "pods" }}
  {{- include "sless.pods.tenantRules" . | nindent 2 }}
  {{- end }}
