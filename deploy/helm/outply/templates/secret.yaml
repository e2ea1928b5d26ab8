{{- $kept := dig "data" dict (lookup "v1" "Secret" .Release.Namespace .Release.Name | default dict) -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "outply.labels" (dict "root" . "role" "learner") | nindent 4 }}
data:
  token: {{ .Values.token | toString | b64enc | default $kept.token | default (randAlphaNum 48 | b64enc) | quote }}
  {{- /* Helm cannot derive the token's certificate, which the PodMonitor would need, so HTTP has one of its own. */}}
  {{- $http := genSelfSignedCert "outply" (list "127.0.0.1") (list "outply" "localhost") 3650 }}
  http.crt: {{ get $kept "http.crt" | default (b64enc $http.Cert) | quote }}
  http.key: {{ get $kept "http.key" | default (b64enc $http.Key) | quote }}
  {{- if .Values.tls }}
  {{- $made := genSelfSignedCert .Release.Name nil (list .Release.Name) 3650 }}
  certificate: {{ $kept.certificate | default (b64enc $made.Cert) | quote }}
  key: {{ $kept.key | default (b64enc $made.Key) | quote }}
  {{- end }}
