{{- $own := dict "root" . "role" "learner" -}}
{{ include "outply.learnerJob" . }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "outply.labels" $own | nindent 4 }}
spec:
  selector: {{- include "outply.labels" $own | nindent 4 }}
  ports:
    - {name: grpc, port: 7400, targetPort: grpc}
    - {name: http, port: 7401, targetPort: http}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "outply.labels" $own | nindent 4 }}
data:
  config.toml: {{ toJson .Values.config }}
  {{- with .Values.classSource }}
  network.py: {{ toJson . }}
  {{- end }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "outply.labels" $own | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [{{ .Values.storage.accessMode }}]
  {{- with .Values.storage.className }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.storage.size | quote }}}
