apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: weir
resources:
  - operator.yaml
  - operator_home.yaml
  - caretaker.yaml
  - namespaces.yaml
  - webhook.yaml
  - secret_guard.yaml
  - spec_guard.yaml
  - users.yaml
