# For --namespace-selector.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: weir-namespaces
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: weir-namespaces
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: weir-namespaces}
subjects:
  - {kind: ServiceAccount, name: weir-operator, namespace: weir-system}
