# shellcheck shell=bash disable=SC2016
# Builders, which print objects for `create`. Cluster-wide ones carry the label that `sweep` deletes.

# pod NAME [KEY=VALUE]...: a non-root pod for Berth's scheduler, labelled app=NAME.
#   cpu memory                         requests (10m, 16Mi)
#   numa disk bandwidth iops space     Berth's limits; +RESOURCE=N is any other limit
#   @NAME=VALUE                        the annotation berth.dev/NAME
#   run=SCRIPT | first=SCRIPT          all that it does | what it does before it idles
#   on=local|numa|fake                 where it may go (local)
#   count=N                            N pods, NAME-0 and up
#   claim=NAME                         the volume "data", at /data
#   grace=SECONDS                      its grace period (1, or 0 on a fake node)
#   scheduler nodeName priority restart
pod() {
  jq -nc -L "$E2E_LIB" 'include "pod"; pods($ARGS.positional[0]; $ARGS.positional[1:])' --args "$@"
}

# best_effort: takes the requests off the pods on standard input.
best_effort() { jq 'del(.spec.containers[0].resources.requests)'; }

# deployment REPLICAS POD_ARGS...
deployment() {
  pod "${@:2}" restart=Always | jq --argjson replicas "$1" '{
    apiVersion: "apps/v1", kind: "Deployment", metadata: {name: .metadata.name},
    spec: {replicas: $replicas, selector: {matchLabels: .metadata.labels},
           template: {metadata: (.metadata | del(.name)), spec}}}'
}

# stateful_set REPLICAS POD_ARGS...: with a local volume on disk a of the node `local` for each replica,
# whose folders it makes. Each pod is charged on its volume's disk.
stateful_set() {
  local i
  for ((i = 0; i < $1; i++)); do
    on_node 'mkdir -p -m 777 "$1"' "/mnt/disks/a/volumes/$2-$i"
    local_volume "data-$2-$i" "/mnt/disks/a/volumes/$2-$i"
  done
  pod "${@:2}" restart=Always claim=data @volumes=data | jq --argjson replicas "$1" '{
    apiVersion: "apps/v1", kind: "StatefulSet", metadata: {name: .metadata.name},
    spec: {replicas: $replicas, selector: {matchLabels: .metadata.labels}, podManagementPolicy: "Parallel",
           volumeClaimTemplates: [{metadata: {name: "data"},
             spec: {accessModes: ["ReadWriteOnce"], resources: {requests: {storage: "100Mi"}}}}],
           template: {metadata: (.metadata | del(.name)), spec: (.spec | del(.volumes))}}}'
}

# priority_class NAME VALUE [PREEMPTION_POLICY]
priority_class() {
  jq -n --arg name "$1" --argjson value "$2" --arg policy "${3:-PreemptLowerPriority}" '{apiVersion: "scheduling.k8s.io/v1",
    kind: "PriorityClass", metadata: {name: $name, labels: {"e2e/owned": "true"}}, value: $value, preemptionPolicy: $policy}'
}

# local_volume NAME PATH [NODE]: a PersistentVolume, with its own class and a claim, all called NAME.
# The claim binds only when a pod that uses it is scheduled.
local_volume() {
  jq -n --arg name "$1" --arg path "$2" --arg node "${3:-local}" '
    {name: $name, labels: {"e2e/owned": "true"}} as $metadata
    | {storageClassName: $name, accessModes: ["ReadWriteOnce"]} as $common
    | {apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata: $metadata,
       provisioner: "kubernetes.io/no-provisioner", volumeBindingMode: "WaitForFirstConsumer"},
      {apiVersion: "v1", kind: "PersistentVolume", metadata: $metadata, spec: ($common + {
        capacity: {storage: "100Mi"}, local: {path: $path},
        nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [
          {key: "kubernetes.io/hostname", operator: "In", values: [$node]}]}]}}})},
      {apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: $metadata,
       spec: ($common + {resources: {requests: {storage: "100Mi"}}})}'
}

# fake_node NAME: a Node of 16 CPUs with no kubelet. Only pods with on=fake tolerate it.
fake_node() {
  jq -n --arg name "$1" '
    {cpu: "16", memory: "64Gi", pods: "250", "berth.dev/numa": "512", "berth.dev/disk": "128",
     "berth.dev/disk-bandwidth": "400M"} as $capacity
    | {apiVersion: "v1", kind: "Node",
       metadata: {name: $name, labels: {"e2e/owned": "true", "e2e/fake": "true", "kubernetes.io/hostname": $name}},
       spec: {taints: [{key: "e2e/fake", effect: "NoSchedule"}]},
       status: {capacity: $capacity, allocatable: $capacity}}'
}

# fake_report NAME [JQ]: writes the report of a fake node: two NUMA nodes of 8 CPUs and two disks of
# 200 MB/s, as the filter changes them.
fake_report() {
  jq -n --arg name "$1" '{apiVersion: "berth.dev/v1alpha1", kind: "NodeBerth",
    metadata: {name: $name, labels: {"e2e/owned": "true"}}}' | kubectl apply -f - >/dev/null
  kubectl patch nodeberth "$1" --subresource=status --type=json --patch "$(jq -nc '{
    observedAt: (now | todate),
    resources: {cpu: {physical: "16"}, memory: {physical: "64Gi"}},
    numaNodes: [range(2) | {id: ., resources: {cpu: {physical: "8"}, memory: {physical: "32Gi"}}}],
    disks: [range(2) | {id: "disk-\(.)", path: "/mnt/disks/\(.)", healthy: true, default: (. == 0),
      resources: {"berth.dev/disk": {physical: "64"}, "berth.dev/disk-bandwidth": {physical: "200M"}}}]
  } | '"${2:-.}"' | [{op: "add", path: "/status", value: .}]')" >/dev/null
}

# add_fake_node NAME [JQ]: the Node and its report.
add_fake_node() {
  fake_node "$1" | create
  fake_report "$@"
}

# add_large_fake_node NAME: the same with two NUMA nodes of 16 CPUs.
add_large_fake_node() {
  fake_node "$1" | jq '.status[].cpu = "32"' | create
  fake_report "$1" '.resources.cpu.physical = "32" | .numaNodes[].resources.cpu.physical = "16"'
}

# tainted_fake_node NAME: a fake Node with the start-up taint, which the extender removes once the
# node has a report.
tainted_fake_node() { fake_node "$1" | jq '.spec.taints += [{key: "berth.dev/not-ready", effect: "NoSchedule"}]'; }
