# Lets the operator put its authority into its webhook. That is the right to point the webhook at anything, so leave it
# out, and give --webhook-cert-dir, where the operator is confined to some namespaces. The chart does so by itself.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: weir-webhook
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [weir]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: weir-webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: weir-webhook}
subjects:
  - {kind: ServiceAccount, name: weir-operator, namespace: weir-system}
