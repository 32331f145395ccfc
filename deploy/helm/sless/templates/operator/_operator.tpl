{{/* Empty where the operator would have nowhere to read tenants' code from. */}}
{{- define "sless.operator.enabled" -}}
{{ if or .Values.settings.SLESS_S3_BUCKET .Values.settings.SLESS_UPLOAD_DIR }}true{{ end }}
{{- end }}

{{- define "sless.operator.selector" -}}
app.kubernetes.io/name: sless
app.kubernetes.io/component: operator
{{- end }}

{{- define "sless.operator.labels" -}}
{{ include "sless.labels" . }}
app.kubernetes.io/component: operator
{{- end }}
