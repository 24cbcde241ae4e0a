# Whoever may create pods in a namespace may create jobs there; docs/security.md says why that is the same power.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: weir-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [weirstream.io]
    resources: [streamjobs, streamjobs/scale, savepoints]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: weir-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [weirstream.io]
    resources: [streamjobs, streamjobs/scale, savepoints]
    verbs: [get, list, watch]
