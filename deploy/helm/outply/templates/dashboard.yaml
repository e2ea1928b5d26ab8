{{- if .Values.dashboard.enabled }}
{{- $own := dict "root" . "role" "dashboard" }}
{{- /* On another node, its hold on the volume would keep the learner from starting. */}}
{{- $mayMount := eq .Values.storage.accessMode "ReadWriteMany" }}
{{- $learner := lookup "batch/v1" "Job" .Release.Namespace (include "outply.learnerJob" . | fromYaml).metadata.name }}
{{- range dig "status" "conditions" list ($learner | default dict) }}
{{- if and (eq .status "True") (has .type (list "Complete" "Failed")) }}{{ $mayMount = true }}{{ end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-dashboard
  labels: {{- include "outply.labels" $own | nindent 4 }}
spec:
  replicas: {{ ternary 1 0 $mayMount }}
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "outply.labels" $own | nindent 6 }}
  template: {{- include "outply.pod" (merge (dict "args" (list "/data/run") "restart" "Always" "hasRun" true) $own) | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-dashboard
  labels: {{- include "outply.labels" $own | nindent 4 }}
spec:
  selector: {{- include "outply.labels" $own | nindent 4 }}
  ports:
    - {name: http, port: 7401, targetPort: http}
{{- end }}
