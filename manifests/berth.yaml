# Rendered from charts/berth by hack/render-manifests. Change the chart, not this file.
apiVersion: v1
kind: Namespace
metadata:
  name: berth-system
  labels:
    # The plugin mounts host folders.
    pod-security.kubernetes.io/enforce: privileged
---
# Source: berth/templates/quota.yaml
apiVersion: v1
kind: ResourceQuota
metadata:
  namespace: "berth-system"
  name: berth-critical-pods
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: critical-pods
    app.kubernetes.io/version: "0.1.0"
spec:
  hard:
    pods: 1M
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [system-node-critical, system-cluster-critical]
---
# Source: berth/templates/scheduler/disruption-budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  namespace: "berth-system"
  name: berth-scheduler
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: "berth"
      app.kubernetes.io/instance: "berth"
      app.kubernetes.io/component: scheduler
---
# Source: berth/templates/plugin/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: "berth-system"
  name: berth-plugin
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: plugin
    app.kubernetes.io/version: "0.1.0"
---
# Source: berth/templates/scheduler/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: "berth-system"
  name: berth-scheduler
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: "0.1.0"
---
# Source: berth/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: "berth-system"
  name: berth-config
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: config
    app.kubernetes.io/version: "0.1.0"
data:
  config.yaml: |
    load:
      deadZone: 2%
      fallSamples: 8
      interval: 3s
      riseSamples: 3
    profiles: []
    reports:
      heartbeat: 2m
      staleAfter: 5m
    resourceTypes: []
    scheduling:
      criticalPriority: 1000000
      strategy: spread
---
# Source: berth/templates/scheduler/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: "berth-system"
  name: berth-scheduler
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: "0.1.0"
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    percentageOfNodesToScore: 1
    podInitialBackoffSeconds: 1
    podMaxBackoffSeconds: 60
    clientConnection:
      qps: 500
      burst: 1000
    leaderElection:
      leaderElect: true
      resourceNamespace: "berth-system"
      resourceName: berth-scheduler
    profiles:
      - schedulerName: "berth"
        plugins:
          multiPoint:
            # Twice the stock weights, so that a pod's own wishes outweigh the extender's score and
            # NodeResourcesFit together.
            enabled:
              - {name: TaintToleration, weight: 6}
              - {name: NodeAffinity, weight: 4}
              - {name: InterPodAffinity, weight: 4}
              - {name: PodTopologySpread, weight: 4}
            # The extender balances resources, and sees more of them.
            disabled:
              - name: NodeResourcesBalancedAllocation
        pluginConfig:
          # An extender scores in ten steps. This breaks its ties, in the same direction.
          - name: NodeResourcesFit
            args:
              scoringStrategy:
                type: LeastAllocated
    extenders:
      - urlPrefix: http://127.0.0.1:8888
        filterVerb: filter
        prioritizeVerb: prioritize
        preemptVerb: preempt
        bindVerb: bind
        weight: 2
        nodeCacheCapable: true
        # If it were ignorable, a refused bind would fall through to the default binder.
        ignorable: false
        httpTimeout: 30s
---
# Source: berth/templates/crd.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeberths.berth.dev
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: crd
    app.kubernetes.io/version: "0.1.0"
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: berth.dev
  scope: Cluster
  names:
    kind: NodeBerth
    listKind: NodeBerthList
    plural: nodeberths
    singular: nodeberth
    shortNames: [nb]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .status.mode}
        - {name: NUMA, type: integer, jsonPath: .status.summary.numaNodes}
        - {name: Disks, type: integer, jsonPath: .status.summary.disks}
        - {name: Outside-CPU, type: string, jsonPath: .status.summary.outsideCpu}
        - {name: Outside-Memory, type: string, jsonPath: .status.summary.outsideMemory}
        - {name: Problems, type: string, jsonPath: .status.summary.problems}
        - {name: Reported, type: date, jsonPath: .status.observedAt}
        - {name: Profile, type: string, jsonPath: .status.profile, priority: 1}
      schema:
        openAPIV3Schema:
          description: One node's NUMA nodes, disks and outside load, as its Berth plugin reports them.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            status:
              type: object
              properties:
                observedAt: {type: string, format: date-time, description: When the node wrote this report.}
                profile: {type: string, description: The profile that the node's labels select.}
                mode: {type: string, enum: [observe, schedule, enforce]}
                outsideLoad: {type: string, enum: [refuse, score]}
                numaRefusal: {type: string, description: Why Berth pins no pods on this node.}
                singleNumaNode: {type: boolean, description: "The kubelet pins pods, and fails one that fits no single NUMA node."}
                pluginStopping: {type: boolean, description: "The plugin is stopping or has stopped, so the node takes no pods that ask for slots. While some pod there has exclusive cores, it takes only critical pods."}
                diskLimits: {type: boolean, description: False if bandwidth and IOPS are reserved and not limited. True if absent.}
                plugin:
                  description: The plugin's pod, and the port at which it serves what pods use.
                  type: object
                  properties:
                    namespace: {type: string}
                    name: {type: string}
                    port: {type: integer}
                resources:
                  description: Amounts by resource name. Room is min(offered, (physical - external - unreserved) x overcommit) less what pods request.
                  type: object
                  additionalProperties:
                    type: object
                    required: [physical]
                    properties:
                      external:
                        description: In use by processes outside Kubernetes.
                        x-kubernetes-int-or-string: true
                        pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                      offered:
                        description: The most that pods may request. No cap if absent.
                        x-kubernetes-int-or-string: true
                        pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                      perSlot:
                        description: Charged for each disk slot of a pod that requests none.
                        x-kubernetes-int-or-string: true
                        pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                      physical:
                        description: What the pool has.
                        x-kubernetes-int-or-string: true
                        pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                      unreserved:
                        description: In use by pods beyond what they are charged here.
                        x-kubernetes-int-or-string: true
                        pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                      overcommit: {type: number, description: Scales what is scheduled. 1 if absent.}
                      burst: {type: number, description: Scales a request to its disk limit. 1 if absent.}
                      unit: {type: string, description: What the amounts of a declared type mean on this node.}
                      assumed: {type: boolean, description: The physical amount is a default for this kind of disk.}
                numaNodes:
                  type: array
                  items:
                    type: object
                    required: [id]
                    properties:
                      id: {type: integer, minimum: 0}
                      cpus: {x-kubernetes-int-or-string: true, description: "A CPU list, such as 0-15,32-47."}
                      threadsPerCore: {type: integer, description: Of the cores in berth.dev/exclusive-cores. 1 if absent.}
                      kubelet:
                        description: What the kubelet gives out here, by resource name. That is other plugins' devices, and CPUs and memory under its static managers.
                        type: object
                        additionalProperties:
                          type: object
                          properties:
                            total:
                              x-kubernetes-int-or-string: true
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                            free:
                              x-kubernetes-int-or-string: true
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                      distances:
                        description: To each NUMA node, in the order of this list.
                        type: array
                        items: {type: integer}
                      resources:
                        description: Amounts by resource name. Room is min(offered, (physical - external - unreserved) x overcommit) less what pods request.
                        type: object
                        additionalProperties:
                          type: object
                          required: [physical]
                          properties:
                            external:
                              description: In use by processes outside Kubernetes.
                              x-kubernetes-int-or-string: true
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                            offered:
                              description: The most that pods may request. No cap if absent.
                              x-kubernetes-int-or-string: true
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                            perSlot:
                              description: Charged for each disk slot of a pod that requests none.
                              x-kubernetes-int-or-string: true
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                            physical:
                              description: What the pool has.
                              x-kubernetes-int-or-string: true
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                            unreserved:
                              description: In use by pods beyond what they are charged here.
                              x-kubernetes-int-or-string: true
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                            overcommit: {type: number, description: Scales what is scheduled. 1 if absent.}
                            burst: {type: number, description: Scales a request to its disk limit. 1 if absent.}
                            unit: {type: string, description: What the amounts of a declared type mean on this node.}
                            assumed: {type: boolean, description: The physical amount is a default for this kind of disk.}
                disks:
                  type: array
                  items:
                    type: object
                    required: [id]
                    properties:
                      id: {type: string, description: Survives renaming and reboots.}
                      path: {type: string}
                      device: {type: string}
                      class: {type: string}
                      numaNodes:
                        description: The NUMA nodes that the disk is local to. Absent where unknown.
                        type: array
                        items: {type: integer}
                      storageClasses:
                        description: The volumes of these classes lie on this disk.
                        type: array
                        items: {type: string}
                      default: {type: boolean, description: This is the disk under the kubelet's folder.}
                      scratch: {type: boolean, description: Pods can get scratch folders here.}
                      healthy: {type: boolean}
                      reason: {type: string, description: Why the disk takes no new pods.}
                      resources:
                        description: Amounts by resource name. Room is min(offered, (physical - external - unreserved) x overcommit) less what pods request.
                        type: object
                        additionalProperties:
                          type: object
                          required: [physical]
                          properties:
                            external:
                              description: In use by processes outside Kubernetes.
                              x-kubernetes-int-or-string: true
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                            offered:
                              description: The most that pods may request. No cap if absent.
                              x-kubernetes-int-or-string: true
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                            perSlot:
                              description: Charged for each disk slot of a pod that requests none.
                              x-kubernetes-int-or-string: true
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                            physical:
                              description: What the pool has.
                              x-kubernetes-int-or-string: true
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                            unreserved:
                              description: In use by pods beyond what they are charged here.
                              x-kubernetes-int-or-string: true
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                            overcommit: {type: number, description: Scales what is scheduled. 1 if absent.}
                            burst: {type: number, description: Scales a request to its disk limit. 1 if absent.}
                            unit: {type: string, description: What the amounts of a declared type mean on this node.}
                            assumed: {type: boolean, description: The physical amount is a default for this kind of disk.}
                      holds:
                        description: Space still taken by scratch folders that are being deleted, by pod UID. Under volume/NAME, what a bound PersistentVolume has yet to fill.
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                          pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                placements:
                  description: Where pods are, by UID. Only for pods whose annotation is missing or wrong, for those with berth.dev/numa-count, and for those with grants.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      numaNodes: {type: array, items: {type: integer}}
                      disks: {type: array, items: {type: string}}
                      volumeDisks: {type: array, items: {type: string}}
                      grants:
                        description: What the kubelet has given to the pod on each NUMA node.
                        type: array
                        items:
                          type: object
                          properties:
                            numaNode: {type: integer}
                            resource: {type: string}
                            amount:
                              x-kubernetes-int-or-string: true
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                exclusive:
                  description: The CPUs that pods have to themselves, by UID.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      cpus: {x-kubernetes-int-or-string: true, description: A CPU list.}
                      external:
                        description: How much of them processes outside Kubernetes use.
                        x-kubernetes-int-or-string: true
                        pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                volumes:
                  description: The id of the disk behind each local PersistentVolume.
                  type: object
                  additionalProperties: {type: string}
                unenforced:
                  description: Why a pod's pin or limit is not in force, by UID.
                  type: object
                  additionalProperties: {type: string}
                overruns:
                  description: Pods to evict for their use of scratch space.
                  type: array
                  items:
                    type: object
                    required: [uid]
                    properties:
                      uid: {type: string}
                      disk: {type: string}
                      used:
                        x-kubernetes-int-or-string: true
                        pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                      requested:
                        x-kubernetes-int-or-string: true
                        pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                      belowFloor: {type: boolean}
                      inodes: {type: integer, format: int64, description: "The inodes that the pod holds, if the disk has run out of them."}
                reclaims:
                  description: Spare pods to evict.
                  type: array
                  items:
                    type: object
                    required: [uid, reason]
                    properties:
                      uid: {type: string}
                      reason: {type: string, description: "One of memory, cpu and disk."}
                      message: {type: string}
                takenBack:
                  description: How many spare pods have been evicted since the plugin started, by reason.
                  type: object
                  additionalProperties: {type: integer, format: int64}
                shortfalls:
                  description: Broken reservations. Load has left these NUMA nodes and disks with less than their pods reserved.
                  type: array
                  items:
                    type: object
                    required: [scope, pool, resource]
                    properties:
                      scope: {type: string, enum: [numa, disk]}
                      pool: {type: string, description: The id of the NUMA node or the disk.}
                      resource: {type: string}
                      reserved:
                        x-kubernetes-int-or-string: true
                        pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                      available:
                        x-kubernetes-int-or-string: true
                        pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                      evict: {type: boolean, description: The node asks the extender to evict pods to end the shortfall.}
                      excess:
                        description: What pods use here beyond their charges, by UID. Only with evict.
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                          pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                conditions:
                  description: What does not work on this node. Empty when all is well.
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                summary:
                  description: The columns of kubectl get.
                  type: object
                  properties:
                    numaNodes: {type: integer}
                    disks: {type: integer}
                    outsideCpu: {type: string}
                    outsideMemory: {type: string}
                    problems: {type: string}
---
# Source: berth/templates/plugin/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-plugin
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: plugin
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [nodes, persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  - apiGroups: [berth.dev]
    resources: [nodeberths]
    verbs: [get, create]
  - apiGroups: [berth.dev]
    resources: [nodeberths/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
# Source: berth/templates/scheduler/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-extender
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: extender
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list, watch]
  # The patches record for whom room is held.
  - apiGroups: [berth.dev]
    resources: [nodeberths]
    verbs: [list, watch, patch]
  # The patches wake the scheduler and remove the start-up taint.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [pods/binding, pods/eviction, events]
    verbs: [create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  # To spread the pods behind a Service.
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  # To nominate a node that is outside the scheduler's sample, or on which room is held for a pod.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  # To learn whether a pod that has ended will have a successor.
  - apiGroups: [apps]
    resources: [statefulsets, replicasets, deployments]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
  # To publish the webhook's certificate. An admission policy forbids any other change.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [berth-webhook]
    verbs: [list, watch, patch]
---
# Source: berth/templates/viewer-role.yaml
# What `kubectl berth` reads. Bind it to the people who use that command.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-viewer
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: viewer
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [berth.dev]
    resources: [nodeberths]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [nodes, namespaces, pods, persistentvolumes, persistentvolumeclaims, resourcequotas]
    verbs: [get, list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list]
---
# Source: berth/templates/plugin/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-plugin
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: plugin
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: berth-plugin
subjects:
  - kind: ServiceAccount
    name: berth-plugin
    namespace: "berth-system"
---
# Source: berth/templates/scheduler/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-extender
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: extender
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: berth-extender
subjects:
  - kind: ServiceAccount
    name: berth-scheduler
    namespace: "berth-system"
---
# Source: berth/templates/scheduler/rbac.yaml
# The cluster keeps these two roles in step with what its version of kube-scheduler needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-kube-scheduler
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: kube-scheduler
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:kube-scheduler
subjects:
  - kind: ServiceAccount
    name: berth-scheduler
    namespace: "berth-system"
---
# Source: berth/templates/scheduler/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-volume-scheduler
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: volume-scheduler
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:volume-scheduler
subjects:
  - kind: ServiceAccount
    name: berth-scheduler
    namespace: "berth-system"
---
# Source: berth/templates/scheduler/rbac.yaml
# The extender has a Lease of its own, beside the scheduler's. RBAC cannot limit `create` by name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: "berth-system"
  name: berth-leader-election
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: leader-election
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [berth-extender, berth-scheduler]
    verbs: [get, update]
---
# Source: berth/templates/viewer-role.yaml
# Lets `top pods` and `explain` ask the plugins. Bind it with a RoleBinding in this namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: "berth-system"
  name: berth-viewer
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: viewer
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [pods/proxy]
    verbs: [get]
---
# Source: berth/templates/scheduler/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: "berth-system"
  name: berth-leader-election
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: leader-election
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: berth-leader-election
subjects:
  - kind: ServiceAccount
    name: berth-scheduler
    namespace: "berth-system"
---
# Source: berth/templates/webhook/service.yaml
apiVersion: v1
kind: Service
metadata:
  namespace: "berth-system"
  name: berth-webhook
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: scheduler
    # During a rollout, this leaves out the pods that have no webhook yet.
    berth.dev/webhook: "9473"
  ports:
    - {name: https, port: 443, targetPort: 9473}
---
# Source: berth/templates/plugin/daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  namespace: "berth-system"
  name: berth-plugin
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: plugin
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: "berth"
      app.kubernetes.io/instance: "berth"
      app.kubernetes.io/component: plugin
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      # When two plugins overlap, the kubelet disconnects the new one as the old one ends.
      maxSurge: 0
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/component: plugin
        app.kubernetes.io/instance: berth
        app.kubernetes.io/name: berth
        app.kubernetes.io/version: 0.1.0
      annotations:
        checksum/config: e1b218f0e0cddd23cf6ac27b03323685475dac79477e8c2c9348d3260a042ef8
    spec:
      serviceAccountName: berth-plugin
      # On SIGTERM the plugin stays for up to 25 s, until the kubelet has admitted the bound pods.
      terminationGracePeriodSeconds: 30
      enableServiceLinks: false
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: eks.amazonaws.com/compute-type
                operator: NotIn
                values:
                - fargate
              - key: type
                operator: NotIn
                values:
                - virtual-kubelet
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      tolerations:
      - operator: Exists
      containers:
        - name: plugin
          image: "berth:0.1.0"
          imagePullPolicy: IfNotPresent
          command: [/usr/bin/berth-deviceplugin]
          args:
            - --config=/etc/berth/config.yaml
            - --log-level=info
            - --log-format=text
            - "--kubelet-dir=/var/lib/kubelet"
            - "--device-plugin-dir=/var/lib/kubelet/device-plugins"
            - --cgroup-dir=/host/cgroup
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports:
            - {name: status, containerPort: 9472}
          startupProbe:
            httpGet: {path: /readyz, port: status}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          readinessProbe:
            httpGet: {path: /readyz, port: status}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: status}
            periodSeconds: 20
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              add:
              - DAC_OVERRIDE
              - FOWNER
              drop:
              - ALL
            privileged: false
            readOnlyRootFilesystem: true
            runAsUser: 0
            seLinuxOptions:
              type: spc_t
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - {name: config, mountPath: /etc/berth, readOnly: true}
            - {name: device-plugins, mountPath: "/var/lib/kubelet/device-plugins"}
            - {name: pod-resources, mountPath: "/var/lib/kubelet/pod-resources", readOnly: true}
            - {name: cgroup, mountPath: /host/cgroup, readOnly: false}
            - {name: data-0, mountPath: "/var/lib/berth", mountPropagation: None}
      volumes:
        - name: config
          configMap:
            name: berth-config
        - name: device-plugins
          hostPath: {path: "/var/lib/kubelet/device-plugins", type: Directory}
        - name: pod-resources
          hostPath: {path: "/var/lib/kubelet/pod-resources", type: Directory}
        - name: cgroup
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        - name: data-0
          hostPath: {path: "/var/lib/berth", type: DirectoryOrCreate}
---
# Source: berth/templates/scheduler/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: "berth-system"
  name: berth-scheduler
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: scheduler
      app.kubernetes.io/instance: berth
      app.kubernetes.io/name: berth
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 100%}
  template:
    metadata:
      labels:
        app.kubernetes.io/component: scheduler
        app.kubernetes.io/instance: berth
        app.kubernetes.io/name: berth
        app.kubernetes.io/version: 0.1.0
        berth.dev/webhook: "9473"
      annotations:
        checksum/config: e1b218f0e0cddd23cf6ac27b03323685475dac79477e8c2c9348d3260a042ef8
        checksum/scheduler: 8152da968f1c04e2ab399db4d77269d33b6906190b7ec5ecd52b615fa368480a
        kubectl.kubernetes.io/default-container: extender
    spec:
      serviceAccountName: berth-scheduler
      terminationGracePeriodSeconds: 15
      enableServiceLinks: false
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  app.kubernetes.io/component: scheduler
                  app.kubernetes.io/instance: berth
                  app.kubernetes.io/name: berth
              topologyKey: kubernetes.io/hostname
            weight: 100
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      tolerations:
      - key: berth.dev/not-ready
        operator: Exists
      # As a sidecar, the extender has synced before the scheduler can become leader, and outlives
      # the scheduler's last bind.
      initContainers:
        - restartPolicy: Always
          name: extender
          image: "berth:0.1.0"
          imagePullPolicy: IfNotPresent
          command: [/usr/bin/berth-extender]
          args:
            - --config=/etc/berth/config.yaml
            - --log-level=info
            - --log-format=text
            - --listen=127.0.0.1:8888
            - --leader-lease=berth-system/berth-extender
            - --scheduler-backoff=1,60
            - --webhook-listen=:9473
            - --webhook-configuration=berth-webhook
            - --webhook-host=berth-webhook.berth-system.svc
            - --webhook-scheduler=berth
          ports:
            - {name: status, containerPort: 9471}
            - {name: webhook, containerPort: 9473}
          # The API server goes on calling a pod for a moment after it has begun to terminate.
          lifecycle:
            preStop:
              sleep: {seconds: 3}
          startupProbe:
            httpGet: {path: /readyz, port: status}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          readinessProbe:
            httpGet: {path: /readyz, port: status}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: status}
            periodSeconds: 20
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - {name: config, mountPath: /etc/berth, readOnly: true}
      containers:
        - name: kube-scheduler
          image: "registry.k8s.io/kube-scheduler:v1.34.3"
          imagePullPolicy: IfNotPresent
          command: [kube-scheduler]
          args:
            - --config=/etc/kube-scheduler/config.yaml
            - --logging-format=text
            # Without the client CA from kube-system, its metrics take bearer tokens only.
            - --authentication-skip-lookup
          ports:
            - {name: https, containerPort: 10259}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 20
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - {name: scheduler-config, mountPath: /etc/kube-scheduler, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: berth-config
        - name: scheduler-config
          configMap:
            name: berth-scheduler
---
# Source: berth/templates/webhook/configuration.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: berth-webhook
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
# An entry's two selectors must both match, so it takes two entries to say "either label".
webhooks:
  - name: namespaces.berth.dev
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
        - {key: berth.dev/managed, operator: In, values: ["true"]}
    objectSelector:
      matchExpressions:
        - {key: berth.dev/managed, operator: NotIn, values: ["true", "false"]}
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    # A sidecar that a later webhook injects may mount a scratch volume, or request CPU, too.
    reinvocationPolicy: IfNeeded
    # Each extender adds its own certificate as the caBundle.
    clientConfig:
      service:
        namespace: "berth-system"
        name: berth-webhook
        path: /mutate
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
    matchConditions:
      - name: not-one-of-berths-own
        expression: >-
          request.namespace != 'berth-system' ||
          object.metadata.?labels[?'app.kubernetes.io/name'].orValue('') != 'berth' ||
          object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('') != 'berth'
  - name: pods.berth.dev
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
    objectSelector:
      matchExpressions:
        - {key: berth.dev/managed, operator: In, values: ["true"]}
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    # A sidecar that a later webhook injects may mount a scratch volume, or request CPU, too.
    reinvocationPolicy: IfNeeded
    # Each extender adds its own certificate as the caBundle.
    clientConfig:
      service:
        namespace: "berth-system"
        name: berth-webhook
        path: /mutate
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
    matchConditions:
      - name: not-one-of-berths-own
        expression: >-
          request.namespace != 'berth-system' ||
          object.metadata.?labels[?'app.kubernetes.io/name'].orValue('') != 'berth' ||
          object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('') != 'berth'
---
# Source: berth/templates/plugin/admission-policy.yaml
# RBAC cannot say "its own node". A pod's token names the node that the pod runs on.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: berth-own-node
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: own-node
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [berth.dev]
        apiVersions: ["*"]
        resources: [nodeberths, nodeberths/status]
        operations: [CREATE, UPDATE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [nodes/status]
        operations: [UPDATE]
  matchConditions:
    - name: from-the-plugin
      expression: request.userInfo.username == 'system:serviceaccount:berth-system:berth-plugin'
  validations:
    - expression: >-
        object.metadata.name in
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([])
      message: a Berth plugin may write only to the node that it runs on
      reason: Forbidden
    # The status subresource also accepts changes to labels, which steer workloads to a node.
    - expression: >-
        request.resource.resource != 'nodes' ||
        object.metadata.?labels.orValue({}) == oldObject.metadata.?labels.orValue({})
      message: a Berth plugin may not change its node's labels
      reason: Forbidden
    # The extender evicts the pods that a hold names. Only a new NodeBerth can come with annotations.
    - expression: >-
        request.operation != 'CREATE' || !('berth.dev/holds' in object.metadata.?annotations.orValue({}))
      message: a Berth plugin may not hold room
      reason: Forbidden
---
# Source: berth/templates/webhook/admission-policy.yaml
# RBAC cannot limit a patch to one field. Whoever can edit the rules or the address of a mutating
# webhook can read and change any object in the cluster.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: berth-certificate-only
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: certificate-only
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: ["*"]
        resources: [mutatingwebhookconfigurations]
        operations: [UPDATE]
  matchConditions:
    - name: from-the-extender
      expression: request.userInfo.username == 'system:serviceaccount:berth-system:berth-scheduler'
  # These go through the keys, and so also cover the fields that later versions of Kubernetes add.
  validations:
    - expression: >-
        object.?webhooks.orValue([]).map(w, w.name) == oldObject.webhooks.map(w, w.name) &&
        dyn(object.webhooks).all(w, dyn(oldObject.webhooks).exists(old,
          w.size() == old.size() &&
          w.all(key, key in old && (key == 'clientConfig' || w[key] == old[key])) &&
          [w.clientConfig, old.clientConfig].all(config, config.all(key, key == 'caBundle' ||
            key in w.clientConfig && key in old.clientConfig && w.clientConfig[key] == old.clientConfig[key]))))
      message: Berth's extender may change nothing of a webhook but its caBundle
      reason: Forbidden
    - expression: >-
        ['labels', 'annotations', 'finalizers', 'ownerReferences'].all(key,
          dyn(object.metadata)[?key] == dyn(oldObject.metadata)[?key])
      message: Berth's extender may not change the metadata of the webhook's configuration
      reason: Forbidden
---
# Source: berth/templates/plugin/admission-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: berth-own-node
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: own-node
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: berth-own-node
  validationActions: [Deny]
---
# Source: berth/templates/webhook/admission-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: berth-certificate-only
  labels:
    app.kubernetes.io/name: "berth"
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: certificate-only
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: berth-certificate-only
  validationActions: [Deny]
