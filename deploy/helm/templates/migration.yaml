{{- $job := dict "root" . "name" "migrate" "credentials" (pick .Values.credentials "OUTFALL_DATABASE_URL") "settings" dict }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "outfall.metadata" $job | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels:
        {{- include "outfall.selector" $job | nindent 8 }}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      {{- include "outfall.pod" $job | nindent 6 }}
      containers:
        - args: [outfall, migrate]
          {{- include "outfall.container" $job | nindent 10 }}
