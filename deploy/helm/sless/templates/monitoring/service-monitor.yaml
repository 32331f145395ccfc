{{- /* An upgrade from 0.1.20 with --reuse-values has no `monitoring`, hence the parentheses in these templates. */}}
{{- if ((.Values.monitoring).serviceMonitor).enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: sless
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "sless.labels" . | fromYaml) (.Values.monitoring.labels | default dict) | toYaml | nindent 4 }}
spec:
  # Of the Services that this selects, only sless-metrics and sless-operator-metrics have the port.
  selector:
    matchLabels: { app.kubernetes.io/name: sless }
  endpoints:
    - port: metrics
{{- end }}
