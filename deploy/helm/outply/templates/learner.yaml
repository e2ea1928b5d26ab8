{{- $own := dict "root" . "role" "learner" -}}
{{- $args := list "--run=/data/run" "--config=/etc/outply/config/config.toml" "--listen=0.0.0.0:7400" (printf "--threads=%d" (int .Values.learner.cpus)) -}}
{{- /* On `auto`, a learner that cannot use its GPU would train on the CPU. */ -}}
{{- if and .Values.learner.gpus (not (regexMatch "(?m)^device *= *.(cuda|cpu)" .Values.config)) }}{{ $args = append $args "--device=cuda" }}{{ end -}}
{{- with .Values.mirror }}{{ $args = append $args (printf "--mirror=%s" .) }}{{ end -}}
{{ include "outply.job" (merge (dict "args" $args "count" 1 "hasRun" true) $own) }}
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
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "outply.labels" $own | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.storage.className }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.storage.size | quote }}}
