# What the operator does in namespaces that it does not serve, where it may have no other rights: it says so in
# the status of its former jobs, and takes its finalizer off objects whose namespace is being deleted.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: weir-caretaker
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list]
  - apiGroups: [weirstream.io]
    resources: [streamjobs, savepoints]
    verbs: [list, patch]
  - apiGroups: [weirstream.io]
    resources: [streamjobs/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: weir-caretaker
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: weir-caretaker}
subjects:
  - {kind: ServiceAccount, name: weir-operator, namespace: weir-system}
