{{/* Each takes a dict of `root` and, for one service or the migration, its `name`. */}}

{{- define "outfall.selector" -}}
app.kubernetes.io/name: outfall
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- with .name }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "outfall.metadata" -}}
name: {{ .root.Release.Name }}-{{ .name }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "outfall.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
{{- end }}

{{/* A service's values over the defaults, as YAML. */}}
{{- define "outfall.options" -}}
{{ mergeOverwrite (deepCopy .root.Values.defaults) (get .root.Values.services .name | default dict) | toYaml }}
{{- end }}

{{/* Also takes the `credentials` to mount. */}}
{{- define "outfall.pod" -}}
{{- $options := include "outfall.options" . | fromYaml -}}
# Kubernetes would otherwise add OUTFALL_* variables for each Service whose name starts with `outfall`.
enableServiceLinks: false
imagePullSecrets: {{ toJson .root.Values.imagePullSecrets }}
nodeSelector: {{ toJson $options.nodeSelector }}
tolerations: {{ toJson $options.tolerations }}
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  seccompProfile: { type: RuntimeDefault }
volumes:
  - name: credentials
    projected:
      defaultMode: 288 # 0440
      sources:
        {{- range $setting, $source := .credentials }}
        - secret:
            name: {{ $source.secret | quote }}
            items: [{ key: {{ $source.key | quote }}, path: {{ $setting }} }]
        {{- end }}
{{- end }}

{{/* Also takes `credentials` and `settings`. */}}
{{- define "outfall.container" -}}
name: {{ .name }}
image: {{ required "Set `image` to the image built from deploy/Dockerfile." .root.Values.image | quote }}
env:
  {{- range $setting, $value := .settings }}
  - name: {{ $setting }}
    {{- /* As JSON, a large number does not turn into 6e+06. */}}
    value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
  {{- end }}
  {{- range $setting, $_ := .credentials }}
  - name: {{ $setting }}_FILE
    value: /credentials/{{ $setting }}
  {{- end }}
volumeMounts: [{ name: credentials, mountPath: /credentials, readOnly: true }]
resources: {{ toJson (include "outfall.options" . | fromYaml).resources }}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }
{{- end }}
