# What `sless server` may do. Fission is taken to be in the namespace `fission`, and tenants in `fission-<id>` or `sless-<id>`.
apiVersion: v1
kind: Namespace
metadata:
  name: sless
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sless
  namespace: sless
---
# Across the cluster. There is nothing here on Secrets, ConfigMaps or pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-server
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [fission.io]
    resources: [functions, httptriggers, packages, environments]
    verbs: [list, watch]
  - apiGroups: [fission.io]
    resources: [fissiontenants]
    verbs: [get, list, create, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [get, create, update]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    verbs: [bind]
    resourceNames:
      - sless-tenant-manager
      - sless-fission-fetcher
      - sless-fission-builder
      - sless-fission-objects
      - sless-fission-reader
      - sless-fission-workloads
      - sless-fission-observer
      - sless-fission-router
  # The API server's addresses, for tenants' network policies.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    resourceNames: [kubernetes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sless-server
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sless-server }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: sless }
---
# RBAC cannot say "in tenants' namespaces only". Without this the server could bind itself into any namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sless-tenants-only
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["", rbac.authorization.k8s.io, fission.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [namespaces, rolebindings, fissiontenants]
  matchConditions:
    - name: is-the-server
      expression: request.userInfo.username == 'system:serviceaccount:sless:sless'
  variables:
    - name: target
      expression: >-
        request.resource.resource == 'rolebindings' ? request.namespace :
        request.resource.resource == 'fissiontenants' && object != null ? string(object.spec.namespace) :
        request.name
  validations:
    - expression: variables.target.matches('^(fission|sless)-[0-9a-f]{16}$')
      reason: Forbidden
      message: The server manages tenants' namespaces only, and this policy must have their prefix.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sless-tenants-only
spec:
  policyName: sless-tenants-only
  validationActions: [Deny]
---
# In its own namespace: locks and leadership.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sless-leases
  namespace: sless
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sless-leases
  namespace: sless
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sless-leases }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: sless }
---
# In Fission's namespace: finding out what is installed, and signing calls to it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sless-installation
  namespace: fission
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [fission-internal-auth]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sless-installation
  namespace: fission
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sless-installation }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: sless }
---
# For static tenancy only. Whoever may edit a Deployment can act as its account, so leave this out otherwise.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sless-namespace-list
  namespace: fission
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sless-namespace-list
  namespace: fission
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sless-namespace-list }
subjects:
  - { kind: ServiceAccount, name: sless, namespace: sless }
---
# The server binds this to itself in each tenant's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-tenant-manager
rules:
  - apiGroups: [fission.io]
    resources: ["*"]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [pods, pods/log, events, resourcequotas]
    verbs: [get, list, watch]
  # Those of a function that is gone.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  - apiGroups: [""]
    resources: [resourcequotas, limitranges]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get, create]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, create, update]
---
# The rest are for Fission 1.22 to 1.27 with static tenancy. The server binds them in each tenant's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-fetcher
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets, pods, serviceaccounts]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch, create, update, patch]
  - apiGroups: [fission.io]
    resources: [packages]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-builder
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get]
  - apiGroups: [fission.io]
    resources: [packages]
    verbs: [get]
---
# For the components that act on Fission's objects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-objects
rules:
  - apiGroups: [fission.io]
    resources: ["*"]
    verbs: [get, list, watch, create, update, patch, delete]
---
# For the archive pruner and the check before an upgrade.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-reader
rules:
  - apiGroups: [fission.io]
    resources: ["*"]
    verbs: [get, list]
---
# For the components that start pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-workloads
rules:
  - apiGroups: [""]
    resources: [pods, services, replicationcontrollers]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments, deployments/scale, replicasets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [keda.sh]
    resources:
      - scaledobjects
      - scaledobjects/finalizers
      - scaledjobs
      - scaledjobs/finalizers
      - scaledjobs/status
      - triggerauthentications
      - triggerauthentications/status
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [get, list]
  # The executor checks the pods' accounts at start. They are in order by then, so it need not make any.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get]
  - apiGroups: [authorization.k8s.io]
    resources: [localsubjectaccessreviews]
    verbs: [create]
---
# For watch triggers, canaries and the log collector.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-observer
rules:
  - apiGroups: [""]
    resources: [pods, services, replicationcontrollers, events]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sless-fission-router
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [referencegrants]
    verbs: [get, list, watch]
