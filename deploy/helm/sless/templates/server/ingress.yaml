{{- $ingress := .Values.ingress }}
{{- if $ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: sless
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sless.server.labels" . | nindent 4 }}
  annotations: {{- toYaml $ingress.annotations | nindent 4 }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- $apps := empty .Values.appsDomain | ternary "" (print "*." .Values.appsDomain) }}
  {{- if or $ingress.tlsSecret (and $apps $ingress.appsTlsSecret) }}
  tls:
    {{- with $ingress.tlsSecret }}
    - hosts: [{{ quote $ingress.host }}]
      secretName: {{ quote . }}
    {{- end }}
    {{- if and $apps $ingress.appsTlsSecret }}
    - hosts: [{{ quote $apps }}]
      secretName: {{ quote $ingress.appsTlsSecret }}
    {{- end }}
  {{- end }}
  rules:
    {{- range compact (list $ingress.host $apps) }}
    - host: {{ quote . }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: sless, port: { name: http } }
    {{- end }}
{{- end }}
