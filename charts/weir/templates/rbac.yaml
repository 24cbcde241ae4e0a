{{- $needed := dict
  "caretaker.yaml" (include "weir.on" .Values.caretaker)
  "namespaces.yaml" (not .Values.watchNamespaces)
  "webhook.yaml" (and (include "weir.on" .Values.webhook) (not .Values.watchNamespaces)) }}
{{- range $path, $_ := .Files.Glob "files/rbac/*.yaml" }}
{{- if dig (base $path) true $needed }}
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
{{- end }}
