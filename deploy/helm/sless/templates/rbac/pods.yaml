{{- if eq .Values.driver "pods" }}
---
# Functions and their routes are known from their Deployments, and calls go straight to their pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-pods-caller
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sless-pods-caller
  labels: {{- include "sless.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sless-pods-caller }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: {{ .Release.Namespace | quote }} }
  - { kind: ServiceAccount, name: sless-operator, namespace: {{ .Release.Namespace | quote }} }
---
# The operator follows its runs in all tenants' namespaces at once.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-pods-watcher
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
  # To move the pods of release 0.1.20 off a node that is lost.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sless-pods-watcher
  labels: {{- include "sless.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sless-pods-watcher }
subjects:
  - { kind: ServiceAccount, name: sless-operator, namespace: {{ .Release.Namespace | quote }} }
---
# Builds, their variables, their logins to the registry, and the list of who has images.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sless-builds
  namespace: {{ .Values.pods.buildNamespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [pods, pods/log]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, update, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sless-builds
  namespace: {{ .Values.pods.buildNamespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sless-builds }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: {{ .Release.Namespace | quote }} }
  - { kind: ServiceAccount, name: sless-operator, namespace: {{ .Release.Namespace | quote }} }
{{- if not (include "sless.publicUrl" .) }}
---
# An Ingress for each route.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sless-routes
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sless-routes
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sless-routes }
subjects:
  - { kind: ServiceAccount, name: sless-operator, namespace: {{ .Release.Namespace | quote }} }
{{- end }}
{{- end }}
