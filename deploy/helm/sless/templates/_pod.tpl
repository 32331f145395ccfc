{{/* What the pods of both roles share. Each takes `root`, and `role`: server or operator. */}}

{{- define "sless.pod" -}}
{{- $values := .root.Values -}}
# The Service would add variables named SLESS_…, among the settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  # So that a volume for uploads can be written.
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
volumes:
  - { name: tmp, emptyDir: {} }
  {{- with $values.server.extraVolumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- $own := get $values .role }}
{{- $selector := include (printf "sless.%s.selector" .role) .root }}
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    matchLabelKeys: [pod-template-hash]
    labelSelector:
      matchLabels: {{- $selector | nindent 8 }}
affinity:
  {{- with $own.affinity }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- if not (hasKey ($own.affinity | default dict) "podAntiAffinity") }}
  # As a second constraint, this would switch both off on nodes that have no zone.
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 50
        podAffinityTerm:
          topologyKey: topology.kubernetes.io/zone
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
  {{- end }}
tolerations:
  {{- $tolerated := list }}
  {{- range $own.tolerations }}
  {{- $tolerated = append $tolerated .key }}
  - {{ toJson . }}
  {{- end }}
  {{- /* Kubernetes would leave a pod on a lost node for five minutes. */}}
  {{- range list "node.kubernetes.io/unreachable" "node.kubernetes.io/not-ready" }}
  {{- if not (has . $tolerated) }}
  - { key: {{ . }}, operator: Exists, effect: NoExecute, tolerationSeconds: 15 }
  {{- end }}
  {{- end }}
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field, $value := pick $own "priorityClassName" "nodeSelector" }}
{{- with $value }}
{{ $field }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{- define "sless.container" -}}
{{- $values := .root.Values -}}
image: {{ include "sless.image" .root | quote }}
imagePullPolicy: {{ $values.image.pullPolicy }}
args: [{{ .role }}]
env: {{- include "sless.env" .root | trim | nindent 2 }}
  {{- with $values.pods.existingSecret }}
  - name: SLESS_REGISTRY_PUSH_LOGIN
    valueFrom:
      secretKeyRef: { name: {{ quote . }}, key: push }
  - name: SLESS_REGISTRY_PULL_LOGIN
    valueFrom:
      secretKeyRef: { name: {{ quote . }}, key: pull }
  {{- end }}
resources: {{- toYaml (get $values .role).resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - { name: tmp, mountPath: /tmp }
  {{- with $values.server.extraVolumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
