# Add this component to the kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: argocd-cm
    behavior: merge
    files:
      - resource.customizations.health.weirstream.io_StreamJob=health.lua
      - resource.customizations.health.weirstream.io_Savepoint=health.lua
