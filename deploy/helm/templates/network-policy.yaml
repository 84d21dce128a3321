{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "outfall.metadata" (dict "root" $ "name" "services") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "outfall.selector" (dict "root" $) | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - from: {{ prepend .metricsFrom (dict "podSelector" dict) | toJson }}
      ports: [{ port: 4680 }]
  egress: {{ toJson .egress }}
{{- /* An empty `from` would admit everyone. */}}
{{- if .apiFrom }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "outfall.metadata" (dict "root" $ "name" "api") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "outfall.selector" (dict "root" $ "name" "api") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from: {{ toJson .apiFrom }}
      ports: [{ port: 4680 }]
{{- end }}
{{- end }}
{{- end }}
