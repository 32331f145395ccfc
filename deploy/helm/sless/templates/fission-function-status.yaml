{{- if and .Values.fission.enabled (not .Values.fission.staticTenancy) }}
# With dynamic tenancy, Fission 1.27 releases no call of a pooled Function once it has written that Function's status,
# so the pods fill up and calls fail. Those writes are optional to Fission, and nothing that runs a function reads them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sless-function-status
  labels: {{- include "sless.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchExpressions:
        - { key: sless.io/tenant, operator: Exists }
    resourceRules:
      - apiGroups: [fission.io]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [functions/status]
  matchConditions:
    - name: is-fission
      expression: request.userInfo.username.startsWith('system:serviceaccount:{{ .Values.fission.namespace }}:fission-')
  validations:
    - expression: object.spec.InvokeStrategy.ExecutionStrategy.?ExecutorType.orValue('') in ['newdeploy', 'container']
      reason: Forbidden
      message: After a write of a pooled Function's status, the router would release none of its calls.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sless-function-status
  labels: {{- include "sless.labels" . | nindent 4 }}
spec:
  policyName: sless-function-status
  validationActions: [Deny]
{{- end }}
