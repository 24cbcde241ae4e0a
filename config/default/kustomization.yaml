# Everything that Weir needs. Deleting this deletes the CRDs, and with them every job;
# docs/platform.md says how to remove the operator alone.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - ../crd
  - ../rbac
  - ../manager
