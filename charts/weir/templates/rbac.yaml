{{- range $path, $_ := .Files.Glob "files/rbac/*.yaml" }}
{{- range $.Files.Get $path | replace "weir-system" $.Release.Namespace | splitList "\n---\n" }}
{{- $object := merge (fromYaml .) (dict "metadata" (dict "labels" (dict "app.kubernetes.io/name" "weir"))) }}
{{- if and $.Values.watchNamespaces (eq $object.kind "ClusterRoleBinding") (eq $object.metadata.name "weir-operator") }}
{{- range $.Values.watchNamespaces }}
---
{{ mergeOverwrite (deepCopy $object) (dict "kind" "RoleBinding" "metadata" (dict "name" "weir-operator-jobs" "namespace" .)) | toYaml }}
{{- end }}
{{- else }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
