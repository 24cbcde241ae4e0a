# What the operator may do where jobs run. To serve some namespaces only,
# bind this role with a RoleBinding in each and pass --watch-namespaces or --namespace-selector.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: weir-operator
rules:
  - apiGroups: [weirstream.io]
    resources: [streamjobs]
    verbs: [list, watch, patch] # patch is for the finalizer
  - apiGroups: [weirstream.io]
    resources: [streamjobs/status]
    verbs: [patch]
  - apiGroups: [weirstream.io]
    resources: [savepoints]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [weirstream.io]
    resources: [savepoints/status, savepoints/finalizers, streamjobs/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, create, patch, delete] # patch is for labels
  # For jobs' certificates. Neither verb reveals a stored Secret, as get, list, watch, patch and delete can.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, update]
  # Only an Event tells why a pod's volume does not mount.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [get, create, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, create, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: weir-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: weir-operator}
subjects:
  - {kind: ServiceAccount, name: weir-operator, namespace: weir-system}
