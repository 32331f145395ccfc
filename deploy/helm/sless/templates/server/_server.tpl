{{- define "sless.server.selector" -}}
app.kubernetes.io/name: sless
app.kubernetes.io/component: server
{{- end }}

{{- define "sless.server.labels" -}}
{{ include "sless.labels" . }}
app.kubernetes.io/component: server
{{- end }}
