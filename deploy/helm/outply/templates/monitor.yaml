{{- if .Values.monitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{ toJson .Values.monitor.labels }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [learner, actor, evaluator]}
  podMetricsEndpoints:
    - port: http
      scheme: https
      tlsConfig:
        serverName: outply
        ca: {secret: {name: {{ .Release.Name | quote }}, key: http.crt}}
      authorization:
        credentials: {name: {{ .Release.Name | quote }}, key: token}
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component], targetLabel: job, replacement: outply-$1}
{{- end }}
