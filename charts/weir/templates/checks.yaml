{{- if and .Values.watchNamespaces .Values.namespaceSelector }}
{{- fail "set watchNamespaces or namespaceSelector, not both" }}
{{- end }}
{{- $crd := .Files.Get "files/crd/weirstream.io_streamjobs.yaml" | fromYaml }}
{{- $spec := (first $crd.spec.versions).schema.openAPIV3Schema.properties.spec }}
{{- include "weir.check" (dict "path" "defaults" "value" .Values.defaults "schema" $spec) }}
