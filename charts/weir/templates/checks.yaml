{{- if and .Values.watchNamespaces .Values.namespaceSelector }}
{{- fail "set watchNamespaces or namespaceSelector, not both" }}
{{- end }}
{{- $crd := .Files.Get "files/crd/weirstream.io_streamjobs.yaml" | fromYaml }}
{{- $spec := (first $crd.spec.versions).schema.openAPIV3Schema.properties.spec }}
{{- include "weir.check" (dict "path" "defaults" "value" .Values.defaults "schema" $spec) }}
{{- include "weir.check" (dict "path" "resources" "value" .Values.resources "schema" $spec.properties.worker.properties.resources) }}

{{- if not (regexMatch `^([0-9]+(\.[0-9]+)?(ms|s|m|h))*$` (.Values.rolloutInterval | default "")) }}
{{- fail (printf "rolloutInterval: %q is not a time in h, m or s, such as 10m or 24h" .Values.rolloutInterval) }}
{{- end }}

{{- /* The grammar of Kubernetes' label selectors. The operator does not start with a malformed one. */}}
{{- $name := `[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?` }}
{{- $word := `[a-z0-9]([-a-z0-9]*[a-z0-9])?` }}
{{- $key := printf `(%s(\.%s)*/)?%s` $word $word $name }}
{{- $value := printf `\s*(%s)?\s*` $name }}
{{- $test := printf `\s*(==?|!=)%s|\s*[<>]\s*[0-9]+|\s+(in|notin)\s*\(%s(,%s)*\)` $value $value $value }}
{{- $requirement := printf `\s*(!\s*%s|%s(%s)?)\s*` $key $key $test }}
{{- with .Values.namespaceSelector }}
{{- if not (regexMatch (printf `^%s(,%s)*$` $requirement $requirement) .) }}
{{- fail (printf "namespaceSelector: %q is not a label selector, such as weirstream.io/enabled=true" .) }}
{{- end }}
{{- end }}
