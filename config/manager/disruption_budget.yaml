# A drain takes one replica at a time. With a single replica, it takes that one.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: weir-operator
  labels: &labels
    app.kubernetes.io/name: weir
    app.kubernetes.io/component: operator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: *labels
