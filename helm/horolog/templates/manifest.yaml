{{- with .Values.manifest }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "horolog.name" $ }}-manifest
  labels: {{- include "horolog.labels" $ | nindent 4 }}
data:
  {{- /* As YAML, Helm would write a million as 1e+06. */}}
  jobs.yaml: {{ toPrettyJson . | quote }}
{{- end }}
