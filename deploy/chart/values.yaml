image:
  # No image is published. Build the Dockerfile, and push it to a registry of your own.
  repository: trueforge-bridge
  # The chart's appVersion, if empty.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

trueforge:
  url: http://trueforge:8790
  # Under OIDC: a Secret whose key `token` something keeps fresh. It is mounted, and read again on a 401.
  tokenSecret: ''
  # The labels of TrueForge's pods. With them, a NetworkPolicy lets only the bridge connect to those pods.
  podSelector: {}
  # Install the gateway without that policy. Clients that can reach TrueForge can then go round the gateway.
  allowDirect: false
  # Where those pods are, if not in the release's namespace.
  namespace: ''
  # NetworkPolicy peers that may connect too, such as a scraper of metrics. Each of them can go round the gateway.
  alsoAllow: []

gateway:
  # Serves TrueForge to its clients, on the Service's port 8796.
  enabled: true

intutic:
  # With none, the bridge judges by local rules alone.
  workspaceId: ''
  controlPlaneUrl: ''

# A Secret that you make, whose keys become variables. It must hold BRIDGE_STORE and BRIDGE_TOKEN with PostgreSQL,
# and INTUTIC_API_KEY with a workspace. It may hold BRIDGE_SIGNING_KEY, from `openssl rand -base64 32`.
# Otherwise a key is made on the data volume, which with PostgreSQL and no checkpointClaim means a new one for each pod.
secretName: trueforge-bridge

# A Secret whose key `ca.crt` is one more authority to trust: for PostgreSQL, TrueForge, providers and the webhook.
caSecret: ''

# sqlite or postgres.
store: sqlite
# More than one needs postgres.
replicas: 1

# SQLite's volume. It outlives the release, since it holds the journal.
volume:
  size: 10Gi
  storageClass: ''
  existingClaim: ''

# A claim of your own for the newest checkpoint. Keep it out of the journal's backups. With SQLite, the chart makes one
# if this is empty. With PostgreSQL it must be ReadWriteMany, and without it a restore made while no pod exists goes unnoticed.
checkpointClaim: ''

sops:
  # File names and their text, as in --set-file 'sops.files.no-push\.md=.intutic/sops/no-push.md'.
  files: {}
  # Or a ConfigMap of your own.
  configMap: ''

# The model proxy has a container of its own, so that the one that serves clients holds no provider key.
proxy:
  enabled: false
  # A Secret of provider keys, such as BRIDGE_OPENAI_API_KEY, which only the proxy's container sees.
  secretName: ''
  # A ConfigMap of WebAssembly filters.
  filtersConfigMap: ''
  env: {}
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { cpu: '2', memory: 1Gi }

# More variables for both containers, such as BRIDGE_HOLD_TIMEOUT_MS.
env: {}

resources:
  requests: { cpu: 250m, memory: 256Mi }
  limits: { cpu: '2', memory: 1Gi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
