image:
  # Where you have pushed what `scripts/package image` builds.
  repository: ibmon
  # The default is the chart's appVersion.
  tag: ""
  pullSecrets: []

# ibmon needs one node's /dev/infiniband/umad*.
adapter:
  # The resource of the RDMA shared device plugin, which hands those to a pod.
  resource: rdma/rdma_shared_device_a
  # Without that plugin, only a privileged pod can open them.
  privileged: false

# Name the jobs that a fault touches. It takes the right to list and watch pods.
jobs: true

drain:
  # Say which nodes it would taint. It takes the right to read nodes.
  enabled: false
  # Taint them. Only this grants a right to write.
  act: false
  # The default is 5% of the hosts. 0 gives back all that it holds.
  maxHosts: null
  cleanFor: 2h

# More of ibmon.toml. It comes first in the file, so it may set top-level keys and whole sections other than [jobs] and [drain].
config: ""
# More keys for [jobs], such as `rename`.
jobsConfig: ""

state:
  size: 2Gi
  storageClass: null
  # A claim of your own, in place of the chart's.
  existingClaim: null

resources:
  requests:
    cpu: 100m
    memory: 256Mi
nodeSelector: {}
tolerations: []
