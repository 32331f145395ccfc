{{- if eq .Values.driver "pods" }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Values.pods.buildNamespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: builds
  namespace: {{ .Values.pods.buildNamespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: kube-system }
      ports:
        - { protocol: UDP, port: 53 }
        - { protocol: TCP, port: 53 }
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16, 198.18.0.0/15, 240.0.0.0/4]
        - ipBlock: { cidr: "2000::/3" }
    {{- range .Values.pods.buildEgress }}
    {{- /* An entry is a whole rule or, as in release 0.1.20, a peer. */}}
    - {{ hasKey . "to" | ternary . (dict "to" (list .)) | toJson }}
    {{- end }}
---
# The server finds the cluster's DNS, wherever that is, and adds policies that let builds reach it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sless-build-policies
  namespace: {{ .Values.pods.buildNamespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
rules:
  - apiGroups: [networking.k8s.io, cilium.io]
    resources: [networkpolicies, ciliumnetworkpolicies]
    verbs: [get, list, create]
  - apiGroups: [networking.k8s.io, cilium.io]
    resources: [networkpolicies, ciliumnetworkpolicies]
    resourceNames: [cluster-dns, node-services]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sless-build-policies
  namespace: {{ .Values.pods.buildNamespace | quote }}
  labels: {{- include "sless.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sless-build-policies }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: {{ .Release.Namespace | quote }} }
{{- end }}
