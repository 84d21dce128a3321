# Required: the image built from deploy/Dockerfile, with its tag or digest.
image: ""
imagePullSecrets: []

# Required: `cloudwatch`, with OUTFALL_CLOUDWATCH_REGION under `settings`, or `none`.
builtin: ""

# Any other OUTFALL_* setting that is no credential, such as OUTFALL_KAFKA_BROKERS.
settings: {}

# Settings read from Secrets that already exist. Each is mounted as a file.
# Add Kafka's the same way, such as OUTFALL_KAFKA_SASL_PASSWORD.
credentials:
  OUTFALL_DATABASE_URL: { secret: outfall, key: database-url }
  OUTFALL_MASTER_KEY: { secret: outfall, key: master-key }
  OUTFALL_OPERATOR_TOKEN: { secret: outfall, key: operator-token }

# Where Outfall may write Secrets and patch workloads. The namespaces must exist.
tenantNamespaces: []
# Grants that in every namespace instead, kube-system included.
allNamespaces: false

# What each service gets unless it has its own below.
defaults:
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 768Mi }
  # For a cloud identity, such as eks.amazonaws.com/role-arn.
  serviceAccountAnnotations: {}
  nodeSelector: {}
  tolerations: []

services:
  api: {}
  relay: {}
  projector: {}
  config-worker: {}
  restart-worker: {}
  notifier: {}

networkPolicy:
  enabled: true
  # Peers that may call the API, besides the pods of this namespace.
  apiFrom: []
  # Peers that may scrape every service, besides the pods of this namespace.
  metricsFrom: []
  # Egress rules. With none, egress is not limited.
  egress: []
