{{- if ((.Values.monitoring).alerts).enabled }}
{{- $rules := (.Files.Get "files/alerts.yaml" | fromYaml).groups | first | pluck "rules" | first }}
{{- $names := list }}
{{- range $rules }}{{ $names = append $names .alert }}{{ end }}
{{- $disabled := .Values.monitoring.alerts.disabled | default list }}
{{- range $disabled }}
  {{- if not (has . $names) }}
    {{- fail (printf "monitoring.alerts.disabled has %s, which is none of %s." . (join ", " $names)) }}
  {{- end }}
{{- end }}
{{- if not (include "sless.operator.enabled" .) }}
  {{- $disabled = append $disabled "SlessOperatorDown" }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: sless
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "sless.labels" . | fromYaml) (.Values.monitoring.labels | default dict) | toYaml | nindent 4 }}
spec:
  groups:
    - name: sless
      rules:
        {{- range $rules }}
        {{- if not (has .alert $disabled) }}
        - {{ toYaml . | indent 10 | trim }}
        {{- end }}
        {{- end }}
{{- end }}
