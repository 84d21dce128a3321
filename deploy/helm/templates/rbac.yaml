{{- range $name, $roles := .Files.Get "roles.yaml" | fromYaml }}
{{- range $reach, $rules := $roles }}
{{- $role := printf "%s:%s-%s:%s" $.Release.Namespace $.Release.Name $name $reach }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
rules:
  {{- toYaml $rules | nindent 2 }}
{{- $everywhere := or (eq $reach "cluster") $.Values.allNamespaces }}
{{- range $namespace := $everywhere | ternary (list "") $.Values.tenantNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $everywhere | ternary "ClusterRoleBinding" "RoleBinding" }}
metadata:
  name: {{ $role }}
  {{- if not $everywhere }}
  namespace: {{ $namespace | quote }}
  {{- end }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $role }} }
subjects:
  - kind: ServiceAccount
    name: {{ $.Release.Name }}-{{ $name }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end }}
