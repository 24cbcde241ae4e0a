{{- /*
weir.on is "true" unless a switch is false. `helm upgrade --reuse-values` leaves out those that an older chart lacked.
*/}}
{{- define "weir.on" }}{{ if ne (toString .) "false" }}true{{ end }}{{ end }}

{{- /*
weir.check fails unless .value, which stands at .path, fits .schema, a part of the StreamJob's CRD.
It is as lenient as the operator, which reads a key in any case, and a number where text is due.
*/}}
{{- define "weir.check" }}
{{- $type := .schema.type | default "" }}
{{- if kindIs "invalid" .value }}
{{- else if or (ne (eq $type "object") (kindIs "map" .value)) (ne (eq $type "array") (kindIs "slice" .value)) }}
  {{- fail (printf "%s: %s is not %s" .path (toJson .value) (get (dict "object" "a mapping" "array" "a list") $type | default "a single value")) }}
{{- else if eq $type "array" }}
  {{- range $i, $item := .value }}
    {{- include "weir.check" (dict "path" (printf "%s[%d]" $.path $i) "value" $item "schema" $.schema.items) }}
  {{- end }}
{{- else if eq $type "object" }}
  {{- $fields := dict }}
  {{- range $name, $schema := .schema.properties }}{{ $_ := set $fields (lower $name) $schema }}{{ end }}
  {{- range $key, $value := .value }}
    {{- if regexMatch `(?i)resources\.(limits|requests)$` $.path }}{{ include "weir.checkResource" (dict "path" $.path "name" $key) }}{{ end }}
    {{- $schema := get $fields (lower $key) | default $.schema.additionalProperties }}
    {{- if $schema }}
      {{- include "weir.check" (dict "path" (print $.path "." $key) "value" $value "schema" $schema) }}
    {{- else if $fields }}
      {{- fail (printf "%s.%s is unknown; use one of %s" $.path $key (keys $.schema.properties | sortAlpha | join ", ")) }}
    {{- end }}
  {{- end }}
{{- else if eq (toString .value) "" }}
{{- else if eq (lower .path) "defaults.checkpoint.storage.url" }}
  {{- $url := toString .value }}
  {{- if and (contains "://" $url) (not (regexMatch `^(s3://[^/@]+(/.*)?|(file|memory)://.*|(az|gs|hdfs)://[^/@?]+(/.*)?)$` $url)) }}
    {{- fail (printf "%s: %s" .path (first (get .schema "x-kubernetes-validations")).message) }}
  {{- end }}
{{- else if and .schema.enum (not (has .value .schema.enum)) }}
  {{- fail (printf "%s: %s is unknown; use one of %s" .path (toJson .value) (join ", " .schema.enum)) }}
{{- else if and .schema.pattern (not (regexMatch (.schema.pattern | default "") (ternary .value (toJson .value) (kindIs "string" .value)))) }}
  {{- fail (printf "%s: %s is not valid; see `kubectl explain streamjob.spec%s`" .path (toJson .value) (trimPrefix "defaults" .path)) }}
{{- else if and (has $type (list "integer" "boolean")) (kindIs "string" .value) }}
  {{- fail (printf "%s: %s is text, but must be of the type %s" .path (toJson .value) $type) }}
{{- end }}
{{- end }}

{{- /*
weir.checkResource fails unless a container can have the resource .name, which stands in .path.
*/}}
{{- define "weir.checkResource" }}
{{- if not (regexMatch `^(cpu|memory|ephemeral-storage|hugepages-.+|.+/.+)$` .name) }}
  {{- fail (printf "%s.%s is unknown; use cpu, memory, ephemeral-storage or a name with a domain" .path .name) }}
{{- end }}
{{- end }}
