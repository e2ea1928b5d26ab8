{{- $url := printf "https://%s:7400" .Release.Name -}}
{{- $args := list (printf "--learner=%s" $url) (printf "--patience=%d" (int .Values.patienceSeconds)) "--device=cpu" -}}
{{- if .Values.tls }}{{ $args = append $args "--tls-ca=/etc/outply/secret/certificate" }}{{ end -}}
{{- $engines := max 1 (sub (int .Values.actor.cpus) 1) -}}
{{- $threads := int .Values.evaluator.cpus -}}
{{- $actor := dict "role" "actor" "engines" $engines "args" (append $args (printf "--engines=%d" $engines)) -}}
{{- $evaluator := dict "role" "evaluator" "engines" $threads "args" (append $args (printf "--threads=%d" $threads)) -}}
{{- range $worker := list $actor $evaluator }}
{{- $count := int (index $.Values $worker.role).count }}
---
{{ include "outply.job" (merge (dict "root" $ "count" $count "failures" (mul 3 $count)) $worker) }}
{{- end }}
