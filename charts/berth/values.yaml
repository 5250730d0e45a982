# The first five keys are also the programs' configuration file. docs/configuration.md explains
# every value.

# Resources of your own, for example:
#   - {name: example.com/network, unit: bit/s, scope: node, max: 10 Gbit/s}
resourceTypes: []

# What each kind of node offers. The first match wins. A node that matches none is enforced, with
# scratch folders under /var/lib/berth. For example:
#   - name: data
#     nodeSelector: {pool: data}
#     spare: {enabled: true}
#     resources:
#       example.com/network: {capacity: 25 Gbit/s}
#     disks:
#       - path: /mnt/disks/*
#         class: nvme
#         resources:
#           berth.dev/disk-bandwidth: {capacity: 2 GB/s, burst: 1.5}
profiles: []

scheduling:
  # spread keeps room on every node; pack fills nodes and keeps whole ones free.
  strategy: spread
  # With null, Berth chooses each pod's node itself, which is fastest. With a number, the scheduler
  # scores that many of the nodes that fit. 0 passes them all.
  shortlist: null
  # Pods of at least this priority ignore outside load and stale reports.
  criticalPriority: 1000000
  # Berth chooses victims for the NUMA nodes and disks that a pod of higher priority needs.
  preemption: true
  # How long the room of a pod with a local volume waits for its successor. 0s turns this off.
  holdForRestart: 2m
  # How long a pod waits before room is collected for it as other pods end. 0s turns this off.
  reserveAfter: 1m

# A reported load moves once it has left the dead zone for this many samples in a row.
load:
  interval: 3s
  deadZone: 2%
  riseSamples: 3
  fallSamples: 8

reports:
  heartbeat: 2m
  # A node whose report is older refuses pods that ask for Berth's resources.
  staleAfter: 5m

# Berth's own image. Push the archive from `make package` to your registry, and name it here.
image:
  registry: ""
  repository: berth
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
# What the image runs on, such as [amd64]. Berth's pods are kept to those nodes. Empty means any.
# The chart from `make package` names the architecture of the image beside it.
architectures: []

nameOverride: ""
fullnameOverride: ""
commonLabels: {}

logging:
  level: info
  format: text

crds:
  install: true
  # Keep the CRD through `helm uninstall`, and guard it against pruning by Argo CD and Flux.
  keep: true

admissionPolicy:
  # Lets each plugin write the report and the status of its own node only, and the extender change
  # nothing of the webhook's configuration but the certificates.
  enabled: true

criticalPodsQuota:
  # GKE admits Berth's priority classes outside kube-system only under a ResourceQuota that names
  # them. Elsewhere the quota does nothing.
  enabled: true

webhook:
  # Sends pods to Berth if they, or their namespace, have the label berth.dev/managed=true.
  # It also makes spare pods of those with the label berth.dev/spare=true.
  enabled: true
  port: 9473

plugin:
  # k0s: /var/lib/k0s/kubelet. MicroK8s: /var/snap/microk8s/common/var/lib/kubelet.
  kubeletDir: /var/lib/kubelet
  # The kubelet keeps this folder here even when its own folder moves.
  devicePluginDir: /var/lib/kubelet/device-plugins
  # None is for hosts whose mounts are private. The plugin must then be restarted to see a disk
  # that has been mounted or unmounted.
  mountPropagation: HostToContainer
  maxUnavailable: 10%
  priorityClassName: system-node-critical
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
    - operator: Exists
  affinity: {}
  podAnnotations: {}
  podLabels: {}
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 256Mi}
  # Root owns the kubelet's sockets and the cgroup files. The two capabilities let the plugin
  # measure and delete scratch files that belong to a pod's user. A disk with `quota: true` adds
  # SYS_ADMIN. Under SELinux, the type spc_t lets it reach the host's files.
  securityContext:
    runAsUser: 0
    privileged: false
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]
      add: [DAC_OVERRIDE, FOWNER]
    seccompProfile: {type: RuntimeDefault}
    seLinuxOptions: {type: spc_t}

scheduler:
  # false runs the extender alone on the control-plane nodes, for the cluster's own scheduler.
  enabled: true
  # What pods give as schedulerName.
  name: berth
  image:
    registry: registry.k8s.io
    repository: kube-scheduler
    # Empty follows the cluster's version.
    tag: ""
    pullPolicy: IfNotPresent
  replicas: 2
  # With more than one replica, a drain evicts one at a time.
  disruptionBudget: true
  # The scheduler samples at least 100 nodes. Berth sends a pod to any other node that it needs.
  percentageOfNodesToScore: 1
  qps: 500
  burst: 1000
  # Give it those of the cluster's own scheduler, such as {MatchLabelKeysInPodTopologySpread: false}.
  featureGates: {}
  # More flags for kube-scheduler, such as [--v=4].
  extraArgs: []
  priorityClassName: system-cluster-critical
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  # Empty prefers a different node for each replica.
  affinity: {}
  podAnnotations: {}
  podLabels: {}
  resources:
    requests: {cpu: 50m, memory: 128Mi}

extender:
  # Berth's score counts for 100 points times this. Preferred affinity counts for 400.
  weight: 2
  port: 8888
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}
  # Used only when scheduler.enabled is false.
  standalone:
    nodeSelector:
      node-role.kubernetes.io/control-plane: ""
    tolerations:
      - operator: Exists
    # A Secret with tls.crt, tls.key and ca.crt. Callers must then show a certificate from that CA.
    tlsSecret: ""

monitoring:
  # These two need the Prometheus Operator's CRDs.
  podMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

tests:
  # Where the pod of `helm test` may run.
  nodeSelector: {}
  tolerations: []
