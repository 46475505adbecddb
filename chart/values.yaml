# docs/deployment.md explains how to choose these.

# Built from the Dockerfile, and pushed where your nodes can pull it. Required.
# Name the registry in every image: CRI-O refuses a name without one.
image: ""
imagePullPolicy: IfNotPresent
# Names of Secrets.
imagePullSecrets: []

# true, false, or auto to ask the cluster. `helm template` cannot ask, and takes auto for false.
openshift: auto
# Whom every pod runs as. Any ids but user 0 will do, and null leaves one to the cluster.
# Not used on OpenShift, which chooses them itself.
podSecurityContext:
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001

# For the service accounts of the roles that use S3: the api, the controller and search.
# Example: {annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/crawlyard"}}
serviceAccounts:
  annotations: {}
  labels: {}

# Further worker images that a workflow can choose as its `crawlerChannel`, by name.
crawlerChannels: {}

# Settings from docs/settings.md, without their prefix. Example: {HOST_RATE: 2}
settings: {}
# PEM certificates to trust beside the system's, as CA_BUNDLE in docs/settings.md.
caBundle: ""
# Hosts for `blockAds` to refuse, in place of the built-in list.
adHosts: []

# The name of a Secret of your own. The chart then generates none, and ignores `secrets`.
existingSecret: ""
# What is left empty is generated once, and kept.
secrets:
  adminPassword: ""
  # These two are needed when the server is not bundled.
  mongoUrl: ""
  s3Url: ""
  smtpUrl: ""
  # For the model server at settings.LLM_URL. Only the scraper gets it.
  llmKey: ""
  # Each is NAME=URL, as in docs/settings.md.
  proxies: []

api:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

controller:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Full-text search. With 0 replicas, only searching stops.
search:
  replicas: 1
  # False keeps the indexes on the node instead. Each new pod then builds its own, and there may be several.
  persistent: true
  storage: 20Gi
  storageClass: ""
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 2Gi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Answers the scrape API, with a Chromium of its own. With 0 replicas, only that API stops.
scraper:
  replicas: 1
  resources:
    requests: {cpu: 250m, memory: 512Mi, ephemeral-storage: 1Gi}
    limits: {memory: 4Gi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# As many for each crawl as its scale. They keep nothing, so spot nodes suit them.
worker:
  resources:
    requests: {cpu: 250m, memory: 512Mi, ephemeral-storage: 1Gi}
    limits: {memory: 4Gi}
  # The time that a worker has to commit after SIGTERM.
  terminationGracePeriodSeconds: 120
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Each crawl's Redis.
queue:
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 2Gi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

mongodb:
  bundled: true
  image: docker.io/library/mongo:8.0
  cacheGigabytes: 1
  storage: 20Gi
  # Empty is the cluster's default.
  storageClass: ""
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 3Gi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Garage, when bundled.
s3:
  bundled: true
  image: docker.io/dxflrs/garage:v2.2.0
  storage: 100Gi
  storageClass: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

ingress:
  enabled: false
  className: ""
  host: ""
  # For replay, which must not share an origin with logins. A wildcard, such as
  # "*.replay.example.org", gives each organisation its own. A plain name serves only the first
  # organisation that replays; all others are refused.
  replayHost: ""
  # The name of a TLS Secret that covers both hosts.
  tlsSecret: ""
  # How long ingress-nginx or OpenShift's router waits for a silent api, as while it checks an upload.
  # Traefik needs a setting of its own for slow uploads: see docs/deployment.md.
  timeoutSeconds: 3600
  # These are added to the chart's own, and win over them.
  annotations: {}

networkPolicy:
  # Workers reach DNS, the api, the bundled S3, their own Redis, public addresses and
  # settings.ALLOW_PRIVATE. Add egress rules here for more, such as an S3 on a private address.
  workerEgress: []
  # The scraper reaches DNS, the api, public addresses and settings.ALLOW_PRIVATE. Add egress rules
  # here for a model server or a proxy on a private address. Scraped pages still cannot reach those.
  scraperEgress: []
