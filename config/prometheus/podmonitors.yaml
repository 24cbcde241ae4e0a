apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: weir-operator
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: weir
      app.kubernetes.io/component: operator
  podMetricsEndpoints:
    - port: metrics
      relabelings:
        - {targetLabel: job, replacement: weir-operator}
---
# Workers get the two labels by which the operator's series name a job, so that one query can select both.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: weir-workers
spec:
  namespaceSelector: {any: true}
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: weir
      app.kubernetes.io/component: worker
  podMetricsEndpoints:
    - port: metrics
      relabelings:
        - {targetLabel: job, replacement: weir-worker}
        - {targetLabel: job_namespace, sourceLabels: [__meta_kubernetes_namespace]}
        - {targetLabel: job_name, sourceLabels: [__meta_kubernetes_pod_label_weirstream_io_job]}
