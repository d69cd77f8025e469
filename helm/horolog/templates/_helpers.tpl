{{- define "horolog.name" -}}
{{- ternary .Release.Name (printf "%s-horolog" .Release.Name) (contains "horolog" .Release.Name) | trunc 55 | trimSuffix "-" -}}
{{- end -}}

{{- define "horolog.selector" -}}
app.kubernetes.io/name: horolog
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "horolog.nodeSelector" -}}
{{ include "horolog.selector" . }}
app.kubernetes.io/component: node
{{- end -}}

{{- /* Takes the labels by which the pods are selected, as YAML, and those that the user adds. */ -}}
{{- define "horolog.podLabels" -}}
{{- $selected := fromYaml (first .) -}}
{{- $added := last . | default dict -}}
{{- range $name, $value := $selected -}}
{{- if and (hasKey $added $name) (ne (get $added $name | toString) $value) -}}
{{- fail (printf "podLabels cannot change %s, by which the chart finds its pods; use another label" $name) -}}
{{- end -}}
{{- end -}}
{{- merge $selected $added | toYaml -}}
{{- end -}}

{{- define "horolog.labels" -}}
{{ include "horolog.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "horolog.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}

{{/* Not empty on a database server. */}}
{{- define "horolog.clustered" -}}
{{- if and .Values.database.url .Values.database.existingSecret -}}
{{- fail "give either database.url or database.existingSecret" -}}
{{- else if or .Values.database.url .Values.database.existingSecret }}yes{{ end -}}
{{- end -}}

{{- define "horolog.replicas" -}}
{{- $clustered := include "horolog.clustered" . -}}
{{- $replicas := ternary (ternary 1 3 (empty $clustered)) .Values.replicas (kindIs "invalid" .Values.replicas) | int -}}
{{- if and (gt $replicas 1) (not $clustered) -}}
{{- fail "SQLite is one file for one node, and each replica would fire every job; set database.url to a PostgreSQL or a MySQL, or replicas to 1" -}}
{{- end -}}
{{- $replicas -}}
{{- end -}}

{{- define "horolog.tokenSecret" -}}
{{ .Values.tokens.existingSecret | default (printf "%s-tokens" (include "horolog.name" .)) }}
{{- end -}}

{{- define "horolog.host" -}}
{{ include "horolog.name" . }}.{{ .Release.Namespace }}.svc
{{- end -}}

{{- define "horolog.url" -}}
{{ ternary "http" "https" (empty .Values.tls.existingSecret) }}://{{ include "horolog.host" . }}:{{ .Values.service.port }}
{{- end -}}

{{- define "horolog.consoleUrl" -}}
{{- $ingress := .Values.ingress -}}
{{- if .Values.consoleUrl -}}
{{ .Values.consoleUrl }}
{{- else if and $ingress.enabled (not (contains "*" $ingress.host)) -}}
{{ ternary "http" "https" (empty $ingress.tlsSecret) }}://{{ $ingress.host }}
{{- end -}}
{{- end -}}

{{/* These three are for the chart's own clients. They are never given the nodes' key. */}}
{{- define "horolog.clientEnv" -}}
- {name: HOROLOG_SERVER, value: {{ include "horolog.url" . | quote }}}
- {name: HOROLOG_LOG_FORMAT, value: {{ .Values.logFormat }}}
{{- if .Values.tls.existingSecret }}
- {name: HOROLOG_TLS_CA, value: /etc/horolog/ca/ca.crt}
{{- end }}
{{- if .Values.tls.clientSecret }}
- {name: HOROLOG_TLS_CERT, value: /etc/horolog/identity/tls.crt}
- {name: HOROLOG_TLS_KEY, value: /etc/horolog/identity/tls.key}
{{- end }}
{{- end -}}

{{- define "horolog.clientMounts" -}}
- {name: tmp, mountPath: /tmp}
{{- if .Values.tls.existingSecret }}
- {name: ca, mountPath: /etc/horolog/ca, readOnly: true}
{{- end }}
{{- if .Values.tls.clientSecret }}
- {name: identity, mountPath: /etc/horolog/identity, readOnly: true}
{{- end }}
{{- end -}}

{{- define "horolog.clientVolumes" -}}
- {name: tmp, emptyDir: {}}
{{- with .Values.tls.existingSecret }}
- {name: ca, secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}}
{{- end }}
{{- with .Values.tls.clientSecret }}
- {name: identity, secret: {secretName: {{ quote . }}}}
{{- end }}
{{- end -}}
