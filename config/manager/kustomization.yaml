apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: weir-system
resources:
  - deployment.yaml
  - service.yaml
  - disruption_budget.yaml
  - webhook.yaml
configMapGenerator:
  - name: weir-defaults
    files: [defaults.yaml]
