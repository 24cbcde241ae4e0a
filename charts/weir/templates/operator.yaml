{{- $here := dict "metadata" (dict "namespace" .Release.Namespace) }}
{{- $deployment := merge (.Files.Get "files/manager/deployment.yaml" | fromYaml) $here }}
{{- $pod := $deployment.spec.template }}
{{- $operator := first $pod.spec.containers }}
{{- $defaults := toYaml .Values.defaults }}

{{- $_ := set $deployment.spec "replicas" .Values.replicas }}
{{- $_ := merge $pod.metadata.labels .Values.podLabels }}
{{- /* The operator reads its defaults once, so a change must replace its pods. */}}
{{- $_ := set $pod.metadata "annotations" (merge (dict "checksum/defaults" (sha256sum $defaults)) .Values.podAnnotations) }}
{{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}{{ $_ := set $pod.spec $field $value }}{{ end }}
{{- end }}

{{- $_ := set $operator "image" (printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion)) }}
{{- $_ := set $operator "imagePullPolicy" .Values.image.pullPolicy }}
{{- $_ := mergeOverwrite $operator.resources .Values.resources }}
{{- with .Values.watchNamespaces }}
{{- $_ := set $operator "args" (append $operator.args (print "--watch-namespaces=" (join "," .))) }}
{{- end }}
{{- $_ := set $operator "args" (concat $operator.args .Values.extraArgs) }}
{{ toYaml $deployment }}
---
{{ merge (.Files.Get "files/manager/service.yaml" | fromYaml) $here | toYaml }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: weir-defaults
  namespace: {{ quote .Release.Namespace }}
data:
  defaults.yaml: {{ toJson $defaults }}
