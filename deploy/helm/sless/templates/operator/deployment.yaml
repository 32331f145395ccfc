{{- if include "sless.operator.enabled" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sless-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sless.operator.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.operator.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "sless.operator.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "sless.operator.labels" . | nindent 8 }}
      annotations: {{- toYaml .Values.operator.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: sless-operator
      {{- include "sless.pod" (dict "root" . "role" "operator") | nindent 6 }}
      containers:
        - name: operator
          {{- include "sless.container" (dict "root" . "role" "operator") | nindent 10 }}
          ports:
            - { name: metrics, containerPort: 9090 }
          # Nothing answers until the cluster is read. A replica that stands by is healthy too.
          startupProbe:
            httpGet: { path: /health, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /health, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /health, port: metrics }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
{{- end }}
