{{- if include "sless.operator.enabled" . }}
apiVersion: v1
kind: Service
metadata:
  name: sless-operator-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sless.operator.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "sless.operator.selector" . | nindent 4 }}
  ports:
    - { name: metrics, port: 9090, targetPort: metrics }
{{- end }}
