# RBAC cannot say "in tenants' namespaces only". Without this the server could bind itself into any namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sless-tenants-only
  labels: {{- include "sless.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["", rbac.authorization.k8s.io, fission.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [namespaces, rolebindings, fissiontenants]
  matchConditions:
    - name: is-ours
      expression: >-
        request.userInfo.username in [
          'system:serviceaccount:{{ .Release.Namespace }}:sless',
          'system:serviceaccount:{{ .Release.Namespace }}:sless-operator'
        ]
  variables:
    - name: target
      expression: >-
        request.resource.resource == 'rolebindings' ? request.namespace :
        request.resource.resource == 'fissiontenants' && object != null ? string(object.spec.namespace) :
        request.name
  validations:
    # Adopted namespaces keep the prefix that they had.
    - expression: variables.target.matches('^({{ list .Values.namespacePrefix "fission-" "sless-" | uniq | join "|" }})[0-9a-f]{16}$')
      reason: Forbidden
      message: sless manages tenants' namespaces only, and this policy must have their prefix.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sless-tenants-only
  labels: {{- include "sless.labels" . | nindent 4 }}
spec:
  policyName: sless-tenants-only
  validationActions: [Deny]
