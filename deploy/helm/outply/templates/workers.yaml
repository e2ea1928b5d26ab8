{{- $args := list (printf "--learner=http://%s:7400" .Release.Name) (printf "--patience=%d" (int .Values.patienceSeconds)) "--device=cpu" -}}
{{- $engines := printf "--engines=%d" (max 1 (sub (int .Values.actor.cpus) 1)) -}}
{{- $threads := printf "--threads=%d" (int .Values.evaluator.cpus) -}}
{{ include "outply.job" (dict "root" . "role" "actor" "count" (int .Values.actor.count) "args" (append $args $engines)) }}
---
{{ include "outply.job" (dict "root" . "role" "evaluator" "count" (int .Values.evaluator.count) "args" (append $args $threads)) }}
