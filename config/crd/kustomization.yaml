apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - weirstream.io_savepoints.yaml
  - weirstream.io_streamjobs.yaml
