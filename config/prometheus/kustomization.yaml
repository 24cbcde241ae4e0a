# For the Prometheus Operator. alerts.yaml is a plain rule file, which the Helm chart can wrap for it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: weir-system
resources:
  - podmonitors.yaml
