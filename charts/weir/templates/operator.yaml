{{- $here := dict "metadata" (dict "namespace" .Release.Namespace) }}
{{- $deployment := merge (.Files.Get "files/manager/deployment.yaml" | fromYaml) $here }}
{{- $pod := $deployment.spec.template }}
{{- $operator := first $pod.spec.containers }}
{{- $defaults := toYaml .Values.defaults }}

{{- $_ := set $deployment.spec "replicas" .Values.replicas }}
{{- $_ := merge $pod.metadata.labels .Values.podLabels }}
{{- /* The operator reads its defaults once, so a change must replace its pods. */}}
{{- $_ := set $pod.metadata "annotations" (merge (dict "checksum/defaults" (sha256sum $defaults)) .Values.podAnnotations) }}
{{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "affinity" "priorityClassName" }}
{{- if $value }}{{ $_ := set $pod.spec $field $value }}{{ end }}
{{- end }}
{{- /* A toleration of the same taint in the values replaces the usual one, and one without a key replaces both. */}}
{{- $tolerations := .Values.tolerations | default list }}
{{- $keys := list }}
{{- range $tolerations }}{{ $keys = append $keys (.key | default "") }}{{ end }}
{{- range $pod.spec.tolerations }}
{{- if not (or (has .key $keys) (has "" $keys)) }}{{ $tolerations = append $tolerations . }}{{ end }}
{{- end }}
{{- $_ := set $pod.spec "tolerations" $tolerations }}

{{- $_ := set $operator "image" (printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion)) }}
{{- $_ := set $operator "imagePullPolicy" .Values.image.pullPolicy }}
{{- $_ := mergeOverwrite $operator.resources .Values.resources }}
{{- $args := $operator.args }}
{{- if not (include "weir.on" .Values.webhook) }}
{{- $args = without $args "--webhook-address=:9443" }}
{{- else if .Values.watchNamespaces }}
{{- $args = append $args "--webhook-cert-dir=/etc/weir-webhook" }}
{{- $_ := set $operator "volumeMounts" (append $operator.volumeMounts (dict "name" "webhook" "mountPath" "/etc/weir-webhook")) }}
{{- $_ := set $pod.spec "volumes" (append $pod.spec.volumes (dict "name" "webhook" "secret" (dict "secretName" "weir-webhook"))) }}
{{- end }}
{{- with .Values.watchNamespaces }}{{ $args = append $args (print "--watch-namespaces=" (join "," .)) }}{{ end }}
{{- with .Values.namespaceSelector }}{{ $args = append $args (print "--namespace-selector=" .) }}{{ end }}
{{- with .Values.rolloutInterval }}{{ $args = append $args (print "--rollout-interval=" .) }}{{ end }}
{{- $_ := set $operator "args" (concat $args .Values.extraArgs) }}
{{ toYaml $deployment }}
---
{{ merge (.Files.Get "files/manager/service.yaml" | fromYaml) $here | toYaml }}
{{- if include "weir.on" .Values.podDisruptionBudget }}
---
{{ merge (.Files.Get "files/manager/disruption_budget.yaml" | fromYaml) $here | toYaml }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: weir-defaults
  namespace: {{ quote .Release.Namespace }}
data:
  defaults.yaml: {{ toJson $defaults }}
