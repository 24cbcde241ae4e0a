# What the operator needs for itself, whichever namespaces it serves.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: weir-operator
  namespace: weir-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: weir-operator
  namespace: weir-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [weir-ca]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  # For the record of files that were left in storage.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, patch]
  # To learn its own image, which is also the workers'.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: weir-operator
  namespace: weir-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: weir-operator}
subjects:
  - {kind: ServiceAccount, name: weir-operator, namespace: weir-system}
---
# The uid of kube-system identifies the cluster, so that a job in another cannot take a folder by accident.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: weir-cluster-identity
rules:
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: weir-cluster-identity
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: weir-cluster-identity}
subjects:
  - {kind: ServiceAccount, name: weir-operator, namespace: weir-system}
