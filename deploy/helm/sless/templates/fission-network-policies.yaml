{{- /* Policies add up: these let the server and the operator in where Fission's own admit only Fission. */}}
{{- if .Values.fission.networkPolicy }}
{{- range $component, $port := dict "router" .Values.fission.routerInternalPort "storagesvc" 8000 "executor" 8888 }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: sless-to-{{ $component }}
  namespace: {{ $.Values.fission.namespace | quote }}
  labels: {{- include "sless.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: { svc: {{ $component }} }
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: {{ $.Release.Namespace | quote }} }
          podSelector:
            matchLabels: { app.kubernetes.io/name: sless }
            matchExpressions:
              - { key: app.kubernetes.io/component, operator: In, values: [server, operator] }
      ports:
        - { protocol: TCP, port: {{ $port }} }
{{- end }}
{{- end }}
