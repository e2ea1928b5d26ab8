{{/* Each of these takes a dict of the chart's `root` and a `role`. */}}

{{- define "outply.labels" -}}
app.kubernetes.io/name: outply
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .role }}
{{- end }}

{{/*
Also takes the container's `args`, its `restart` policy, `hasRun` to mount the run's volume, and for a worker its
count of `engines`.
*/}}
{{- define "outply.pod" -}}
{{- $own := index .root.Values .role -}}
{{- $name := .root.Release.Name -}}
{{- $isLight := and .engines .root.Values.lightWorkers .root.Values.workerImage -}}
{{- $memory := $own.memory | default (printf "%dMi" (add 1280 (mul 256 (.engines | default 0)))) -}}
metadata:
  labels: {{- include "outply.labels" . | nindent 4 }}
  {{- if ne .role "dashboard" }}
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "7401"
    prometheus.io/scheme: https
    outply/config: {{ print .root.Values.config .root.Values.classSource | sha256sum }}
  {{- end }}
spec:
  restartPolicy: {{ .restart }}
  terminationGracePeriodSeconds: 120
  automountServiceAccountToken: false
  enableServiceLinks: false
  imagePullSecrets: {{ toJson .root.Values.imagePullSecrets }}
  {{- range $key := list "nodeSelector" "tolerations" "affinity" "serviceAccountName" "runtimeClassName" "priorityClassName" }}
  {{- with get (ternary $own $.root.Values (hasKey $own $key)) $key }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: {{ .role }}
      image: {{ ternary .root.Values.image .root.Values.workerImage (empty $isLight) | quote }}
      {{- if $isLight }}
      command: [outply-worker]
      {{- end }}
      imagePullPolicy: {{ .root.Values.imagePullPolicy }}
      args: {{ concat (list .role "--token-file=/etc/outply/secret/token" "--http=0.0.0.0:7401" "--http-cert=/etc/outply/secret/http.crt" "--http-key=/etc/outply/secret/http.key") .args | toJson }}
      envFrom: {{ $own.envFrom | default list | toJson }}
      ports:
        - {name: http, containerPort: 7401}
        {{- if eq .role "learner" }}
        - {name: grpc, containerPort: 7400}
        {{- end }}
      startupProbe: {httpGet: {path: /healthz, port: http, scheme: HTTPS}, periodSeconds: 2, failureThreshold: 300}
      readinessProbe: {httpGet: {path: /healthz, port: http, scheme: HTTPS}, timeoutSeconds: 5}
      livenessProbe: {httpGet: {path: /healthz, port: http, scheme: HTTPS}, timeoutSeconds: 10, failureThreshold: 6}
      resources:
        requests: {cpu: {{ $own.cpus | quote }}, memory: {{ $memory | quote }}}
        limits:
          memory: {{ $memory | quote }}
          {{- if $own.gpus }}
          nvidia.com/gpu: {{ $own.gpus | quote }}
          {{- end }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: secret, mountPath: /etc/outply/secret, readOnly: true}
        - {name: scratch, mountPath: /tmp}
        {{- if .hasRun }}
        - {name: run, mountPath: /data}
        - {name: config, mountPath: /etc/outply/config, readOnly: true}
        {{- end }}
        {{- range $own.volumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    - name: secret
      secret:
        secretName: {{ $name | quote }}
        {{- if and .root.Values.tls (ne .role "learner") }}
        items: [{key: token, path: token}, {key: certificate, path: certificate}, {key: http.crt, path: http.crt}, {key: http.key, path: http.key}]
        {{- end }}
    - {name: scratch, emptyDir: {}}
    {{- if .hasRun }}
    - {name: run, persistentVolumeClaim: {claimName: {{ $name | quote }}}}
    - {name: config, configMap: {name: {{ $name | quote }}}}
    {{- end }}
    {{- range $own.volumes }}
    - {{ toJson . }}
    {{- end }}
{{- end }}

{{/*
A Job of `count` pods that ends when the run does, or after so many `failures`. A Job's pods cannot be changed, so it is named after
them: new settings replace the Job, and a new count only scales it.
*/}}
{{- define "outply.job" -}}
{{- $pod := include "outply.pod" (merge (dict "restart" "Never" "args" (append .args "--fail-if-interrupted")) .) -}}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .root.Release.Name }}-{{ .role }}-{{ sha256sum $pod | trunc 8 }}
  labels: {{- include "outply.labels" . | nindent 4 }}
spec:
  parallelism: {{ .count }}
  # A worker without a learner fails once its patience is spent, so this also bounds how long it outlives the run.
  backoffLimit: {{ .failures }}
  podFailurePolicy:
    rules:
      # Pre-emption is no failure. Status 2 is bad input, which another try would not mend.
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
      - {action: FailJob, onExitCodes: {operator: In, values: [2]}}
  template: {{- $pod | nindent 4 }}
{{- end }}

{{/* The learner's Job. It takes only the chart's root. */}}
{{- define "outply.learnerJob" -}}
{{- $args := list "--run=/data/run" "--config=/etc/outply/config/config.toml" "--listen=0.0.0.0:7400" (printf "--threads=%d" (int .Values.learner.cpus)) -}}
{{- /* On `auto`, a learner that cannot use its GPU would train on the CPU. */ -}}
{{- if and .Values.learner.gpus (not (regexMatch "(?m)^device *= *.(cuda|cpu)" .Values.config)) }}{{ $args = append $args "--device=cuda" }}{{ end -}}
{{- with .Values.mirror }}{{ $args = append $args (printf "--mirror=%s" .) }}{{ end -}}
{{- if .Values.tls }}{{ $args = concat $args (list "--tls-cert=/etc/outply/secret/certificate" "--tls-key=/etc/outply/secret/key") }}{{ end -}}
{{ include "outply.job" (dict "root" . "role" "learner" "args" $args "count" 1 "failures" 10 "hasRun" true) }}
{{- end }}
