{{- if gt (int .Values.server.replicas) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sless-server
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sless.server.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "sless.server.selector" . | nindent 6 }}
{{- end }}
