{{- if .Values.fission.staticTenancy }}
# For Fission's list of namespaces. Whoever may edit a Deployment can act as its account.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sless-namespace-list
  namespace: {{ .Values.fission.namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sless-namespace-list
  namespace: {{ .Values.fission.namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sless-namespace-list }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: {{ .Release.Namespace | quote }} }
---
# The rest are for Fission 1.22 to 1.27. The server binds them in each tenant's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-fetcher
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets, pods, serviceaccounts]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch, create, update, patch]
  - apiGroups: [fission.io]
    resources: [packages]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-builder
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get]
  - apiGroups: [fission.io]
    resources: [packages]
    verbs: [get]
---
# For the components that act on Fission's objects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-objects
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [fission.io]
    resources: ["*"]
    verbs: [get, list, watch, create, update, patch, delete]
---
# For the archive pruner and the check before an upgrade.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-reader
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [fission.io]
    resources: ["*"]
    verbs: [get, list]
---
# For the components that start pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-workloads
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods, services, replicationcontrollers]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments, deployments/scale, replicasets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [keda.sh]
    resources:
      - scaledobjects
      - scaledobjects/finalizers
      - scaledjobs
      - scaledjobs/finalizers
      - scaledjobs/status
      - triggerauthentications
      - triggerauthentications/status
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [get, list]
  # The executor checks the pods' accounts at start. They are in order by then, so it need not make any.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get]
  - apiGroups: [authorization.k8s.io]
    resources: [localsubjectaccessreviews]
    verbs: [create]
---
# For watch triggers, canaries and the log collector.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-observer
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods, services, replicationcontrollers, events]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-router
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [referencegrants]
    verbs: [get, list, watch]
{{- end }}
