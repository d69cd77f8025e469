image:
  # Build the Dockerfile and push it to where your cluster can pull from.
  repository: horolog
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# With neither `url` nor `existingSecret`, one node runs on SQLite. The URL begins with postgres:// or mysql://.
database:
  url: ""
  existingSecret: ""
  existingSecretKey: url

# The default is 1 on SQLite and 3 on a database server.
replicas: null

# Only for SQLite. The claim stays when the release is uninstalled.
persistence:
  size: 5Gi
  storageClass: ""
  existingClaim: ""

# A Secret with the key admin-token, and optionally worker-token and metrics-token. Without it the chart makes all
# three once and keeps them. Tools that render without a cluster, such as Argo CD, need this.
tokens:
  existingSecret: ""

# Answers calls and fires nothing, for a cut-over or a restore.
standby: false

# A manifest, with `jobs`, `calendars` and so on. A change is applied without a restart.
# Helm reads it first, by its own rules: quote values such as 007, numbers of over 15 digits, and the words y, n, on and off.
manifest: {}

# The contents of the file for --alerts. Give its secrets through `env` or `envFrom`.
#
#   webhooks:
#     ops: {kind: slack, url_env: HOROLOG_SLACK_URL}    # or dingtalk, wecom, feishu or teams
alerts: {}

# Where people open the console, for the links in alerts. The default is the Ingress's address, if there is one.
consoleUrl: ""

tls:
  # A Secret with tls.crt and tls.key, and with ca.crt for the chart's own clients.
  existingSecret: ""
  # With this, clients need a certificate from ca.crt. The chart's own clients use the one in this Secret.
  clientSecret: ""

logFormat: json
# For the nodes, such as OTEL_EXPORTER_OTLP_ENDPOINT.
env: []
envFrom: []
# For the nodes, such as the authority of the database's certificate or the OTLP collector's.
volumes: []
volumeMounts: []

resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}

# From here to `securityContext`, these are the nodes' pod settings. Each entry of `workers` takes them too.
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
# The default prefers a host and a zone for each node.
topologySpreadConstraints: []
runtimeClassName: ""
hostAliases: []
dnsPolicy: ""
dnsConfig: {}

# Whole containers, as in a pod's spec. One that must outlast Horolog's own, such as a database proxy, belongs in
# initContainers with `restartPolicy: Always`, which takes Kubernetes 1.29.
initContainers: []
extraContainers: []

# An account that exists or, with `create`, the name of a new one. A new one's default is the Deployment's name.
serviceAccountName: ""
serviceAccount:
  create: false
  annotations: {}
# By default, a pod gets a token for Kubernetes' API only if it has an account of its own.
automountServiceAccountToken: null

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

service:
  type: ClusterIP
  port: 7460
  annotations: {}

# The controller must speak HTTP/2 to the nodes, and limit neither the length nor the size of a worker's stream. The chart
# tells ingress-nginx so, in annotations that yours override. That controller takes gRPC only with a `tlsSecret`.
ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}

# Admits the release's own pods, and the peers in `from`.
networkPolicy:
  enabled: false
  from: []
  # Also admitted while `ingress` is enabled. These labels match in any namespace, so narrow them to yours. A cloud's load
  # balancer, or a controller on the host's network, takes an ipBlock instead.
  ingressController:
    - namespaceSelector: {}
      podSelector:
        matchExpressions:
          - {key: app.kubernetes.io/name, operator: In, values: [ingress-nginx, traefik]}
  # Also admitted while `serviceMonitor` is enabled.
  prometheus:
    - namespaceSelector: {}
      podSelector:
        matchExpressions:
          - {key: app.kubernetes.io/name, operator: In, values: [prometheus, prometheus-agent]}

# These two take the Prometheus operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

# A Deployment of `horolog worker` for each entry:
#
#   reports:
#     replicas: 2
#     image: reports:1.4        # with horolog on its PATH; the default is the nodes' image
#     drainSeconds: 600         # how long running handlers may go on after a stop; the default is 25
#     tokenSecret: reports      # with the key token; the default is the chart's token for workers
#     file:                     # the worker file, which is reloaded when it changes
#       handlers:
#         - {class: reports, method: nightly, command: [/app/nightly]}
#
# An entry may also have env, envFrom, volumes, volumeMounts, resources and the pod settings above. It takes none of them
# from the nodes, except for podSecurityContext and securityContext: there its keys replace the nodes' one by one, and null
# removes a key.
workers: {}
