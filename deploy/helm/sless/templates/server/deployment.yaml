{{- $server := .Values.server -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sless-server
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sless.server.labels" . | nindent 4 }}
spec:
  replicas: {{ $server.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "sless.server.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "sless.server.labels" . | nindent 8 }}
      annotations: {{- toYaml $server.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: sless
      # The Service would add variables named SLESS_…, among the settings.
      enableServiceLinks: false
      # The drain, and then time to write out history and give up the leases.
      terminationGracePeriodSeconds: {{ add $server.drain.delaySeconds $server.drain.timeoutSeconds 15 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: server
          image: {{ include "sless.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [server]
          env: {{- include "sless.server.env" . | trim | nindent 12 }}
          ports:
            - { name: http, containerPort: 8090 }
            - { name: metrics, containerPort: 9090 }
          # Nothing answers until the database is migrated and the cluster is read.
          startupProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /health/ready, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml $server.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            {{- with $server.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- with $server.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "sless.server.selector" $ | nindent 14 }}
        {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := pick $server "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
