{{- if not (has .Values.builtin (list "cloudwatch" "none")) }}
  {{- fail "Set `builtin` to cloudwatch, or to none outside AWS." }}
{{- end }}
{{- if and (eq .Values.builtin "cloudwatch") (not .Values.settings.OUTFALL_CLOUDWATCH_REGION) }}
  {{- fail "Set `settings.OUTFALL_CLOUDWATCH_REGION`." }}
{{- end }}
{{- $fixed := dict "OUTFALL_HOST" "0.0.0.0" "OUTFALL_PORT" "4680" "OUTFALL_RUNTIME" "kubernetes" "OUTFALL_BUILTIN" .Values.builtin }}

{{- range $name, $_ := .Values.services }}
{{- $credentials := eq $name "api" | ternary $.Values.credentials (omit $.Values.credentials "OUTFALL_OPERATOR_TOKEN") }}
{{- $service := dict "root" $ "name" $name "credentials" $credentials "settings" (merge (dict) $fixed $.Values.settings) }}
{{- $options := include "outfall.options" $service | fromYaml }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "outfall.metadata" $service | nindent 2 }}
  annotations: {{ toJson $options.serviceAccountAnnotations }}
automountServiceAccountToken: {{ hasKey ($.Files.Get "roles.yaml" | fromYaml) $name }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "outfall.metadata" $service | nindent 2 }}
spec:
  replicas: {{ $options.replicas }}
  selector:
    matchLabels:
      {{- include "outfall.selector" $service | nindent 6 }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels:
        {{- include "outfall.selector" $service | nindent 8 }}
      annotations:
        prometheus.io/scrape: 'true'
        prometheus.io/port: '4680'
    spec:
      serviceAccountName: {{ $.Release.Name }}-{{ $name }}
      {{- include "outfall.pod" $service | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "outfall.selector" $service | nindent 14 }}
      containers:
        - args: [outfall, serve, --only, {{ $name }}]
          {{- include "outfall.container" $service | nindent 10 }}
          ports: [{ name: http, containerPort: 4680 }]
          # It listens only once Postgres has answered.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 3
            periodSeconds: 5
          {{- if eq $name "api" }}
          # Requests keep coming until every node has dropped the endpoint.
          lifecycle:
            preStop:
              exec: { command: [sleep, '4'] }
          {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "outfall.metadata" $service | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "outfall.selector" $service | nindent 6 }}
{{- end }}
---
{{- $api := dict "root" . "name" "api" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "outfall.metadata" $api | nindent 2 }}
spec:
  ports: [{ name: http, port: 4680, targetPort: http }]
  selector:
    {{- include "outfall.selector" $api | nindent 4 }}
