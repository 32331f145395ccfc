# What `sless doctor` reads in the server's pod, besides what the server does. None of it changes anything.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-doctor
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  # A review asks what an account may do, and is not stored.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [functions.sless.io, services.sless.io, triggers.sless.io, functionjobs.sless.io]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicybindings]
    resourceNames: [sless-function-status]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  # The network plugins that enforce policies, in whichever namespace.
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames:
      [calico-node, canal, rke2-canal, cilium, anetd, antrea-agent, azure-npm, ovnkube-node, kube-ovn-cni,
       weave-net, kube-network-policies, kube-router, aws-node]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sless-doctor
  labels: {{- include "sless.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sless-doctor }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: {{ .Release.Namespace | quote }} }
---
# Where the replicas run, and whether there is an operator.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sless-doctor
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sless-doctor
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sless-doctor }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: {{ .Release.Namespace | quote }} }
{{- if .Values.fission.enabled }}
---
# Whether an Ingress leads to Fission's router.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sless-doctor-router
  namespace: {{ .Values.fission.namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sless-doctor-router
  namespace: {{ .Values.fission.namespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sless-doctor-router }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: {{ .Release.Namespace | quote }} }
{{- end }}
{{- if ne .Values.driver "pods" }}
---
# A dry run needs the right to create, and RBAC cannot say "in a dry run only".
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sless-dry-run-pods
  labels: {{- include "sless.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: ["*"], operations: [CREATE], resources: [pods] }
  matchConditions:
    - name: is-ours
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:sless'
  validations:
    - expression: request.dryRun
      reason: Forbidden
      message: Without the pods driver, sless creates pods only in a dry run.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sless-dry-run-pods
  labels: {{- include "sless.labels" . | nindent 4 }}
spec:
  policyName: sless-dry-run-pods
  validationActions: [Deny]
{{- end }}
