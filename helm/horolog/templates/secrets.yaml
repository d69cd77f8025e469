{{- if not .Values.tokens.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "horolog.tokenSecret" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "horolog.tokenSecret" . }}
  labels: {{- include "horolog.labels" . | nindent 4 }}
data:
  {{- range list "admin-token" "worker-token" "metrics-token" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
{{- end }}
{{- with .Values.database.url }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "horolog.name" $ }}-database
  labels: {{- include "horolog.labels" $ | nindent 4 }}
data:
  url: {{ b64enc . | quote }}
{{- end }}
{{- with .Values.alerts }}
---
# A webhook's URL may be all that it takes to post to it.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "horolog.name" $ }}-alerts
  labels: {{- include "horolog.labels" $ | nindent 4 }}
data:
  alerts.yaml: {{ toPrettyJson . | b64enc | quote }}
{{- end }}
