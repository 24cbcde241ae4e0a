{{- $metadata := dict "namespace" .Release.Namespace "labels" .Values.monitoring.labels }}
{{- if .Values.monitoring.podMonitors }}
{{- range .Files.Get "files/prometheus/podmonitors.yaml" | splitList "\n---\n" }}
---
{{ merge (fromYaml .) (dict "metadata" $metadata) | toYaml }}
{{- end }}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ merge (dict "name" "weir") $metadata | toJson }}
spec: {{ .Files.Get "files/prometheus/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ merge (dict "name" "weir-dashboard" "labels" (dict "grafana_dashboard" "1")) $metadata | toJson }}
data: {{ (.Files.Glob "files/grafana/weir.json").AsConfig | nindent 2 }}
{{- end }}
