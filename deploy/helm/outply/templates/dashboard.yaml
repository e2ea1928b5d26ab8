{{- if .Values.dashboard.enabled }}
{{- $own := dict "root" . "role" "dashboard" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-dashboard
  labels: {{- include "outply.labels" $own | nindent 4 }}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "outply.labels" $own | nindent 6 }}
  template: {{- include "outply.pod" (merge (dict "args" (list "/data/run") "restart" "Always" "hasRun" true) $own) | nindent 4 }}
{{- end }}
