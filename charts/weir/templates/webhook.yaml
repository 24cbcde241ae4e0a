{{- if include "weir.on" .Values.webhook }}
{{- $webhook := .Files.Get "files/manager/webhook.yaml" | replace "weir-system" .Release.Namespace | fromYaml }}
{{- if .Values.watchNamespaces }}
{{- /* An operator that is confined to some namespaces may not edit a webhook, so the chart makes the certificate. */}}
{{- $data := (lookup "v1" "Secret" .Release.Namespace "weir-webhook").data }}
{{- if not $data }}
{{- $host := printf "weir-operator.%s.svc" .Release.Namespace }}
{{- $pair := genSelfSignedCert $host nil (list $host) 10950 }}
{{- $data = dict "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
{{- $_ := set (first $webhook.webhooks).clientConfig "caBundle" (get $data "tls.crt") }}
{{- /* Under the usual name, caBundle may belong to the operator, and applying it would conflict. */}}
{{- $_ := set $webhook.metadata "name" "weir-confined" }}
apiVersion: v1
kind: Secret
metadata:
  name: weir-webhook
  namespace: {{ quote .Release.Namespace }}
type: kubernetes.io/tls
data: {{ toJson $data }}
---
{{- end }}
{{ toYaml $webhook }}
{{- end }}
