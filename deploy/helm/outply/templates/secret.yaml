{{- $kept := dig "data" "token" "" (lookup "v1" "Secret" .Release.Namespace .Release.Name | default dict) -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "outply.labels" (dict "root" . "role" "learner") | nindent 4 }}
data:
  token: {{ .Values.token | toString | b64enc | default $kept | default (randAlphaNum 48 | b64enc) | quote }}
