# shellcheck shell=bash disable=SC2016
# The chart's defaults in a cluster where the scheduler passes Berth only a sample of the nodes.
# shellcheck source=tests/e2e/lib/crowd.sh
source "$E2E_LIB/crowd.sh"

# expect_placed NAME NODE JQ [POD ARGS]: a pod, as the filter changes it, is bound to that node.
expect_placed() {
  pod "$1" on=fake "${@:4}" | jq "$3" | create
  wait_bound "$1" 20
  prints "$2" node_of "$1"
}

test_a_pod_finds_the_one_node_that_its_rules_and_room_allow() {
  add_crowd 600
  # Under `spread`, Berth likes the larger node better.
  add_large_fake_node fake-decoy
  add_fake_node fake-needle
  kubectl label node fake-decoy fake-needle topology.kubernetes.io/zone=large >/dev/null
  pod rival on=fake nodeName=fake-decoy | jq '.spec.containers[0].ports = [{containerPort: 80, hostPort: 8080}]' | create
  local not_decoy='{nodeSelectorTerms: [{matchExpressions: [{key: "kubernetes.io/hostname", operator: "NotIn", values: ["fake-decoy"]}]}]}'
  local rivals='labelSelector: {matchLabels: {app: "rival"}}, topologyKey: "kubernetes.io/hostname"'
  local before
  before=$(nominations)

  expect_placed selector fake-needle ".spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution = $not_decoy" numa=1
  expect_placed repelled fake-needle ".spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution = [{$rivals}]" numa=1
  expect_placed port fake-needle '.spec.containers[0].ports = [{containerPort: 80, hostPort: 8080}]' numa=1
  kubectl taint node fake-decoy decoy:NoSchedule >/dev/null
  expect_placed tainted fake-needle '.spec.tolerations = [("e2e/fake", "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable") | {key: ., operator: "Exists"}]' numa=1
  (($(nominations) > before)) || fail "every sample had the node, so the test shows nothing"

  # Berth does not know where a network volume can be used, and learns it from the scheduler.
  jq -n '{name: "remote", labels: {"e2e/owned": "true"}} as $metadata | {storageClassName: "", accessModes: ["ReadWriteOnce"]} as $common
    | {apiVersion: "v1", kind: "PersistentVolume", metadata: $metadata, spec: ($common + {capacity: {storage: "1Gi"},
        nfs: {server: "nfs.invalid", path: "/"}, nodeAffinity: {required: '"$not_decoy"'}})},
      {apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: $metadata,
       spec: ($common + {volumeName: "remote", resources: {requests: {storage: "1Gi"}}})}' | create
  expect_placed remote fake-needle . numa=1 claim=remote

  pod late on=fake cpu=12 numa=1 @disk-class=late disk=1 | create
  wait_refused late .
  fake_report fake-crowd-300 '.numaNodes[0].resources.cpu.physical = "14" | .disks[].class = "late"'
  wait_bound late 20
}

test_a_pod_preempts_only_when_it_fits_nowhere_in_a_sampled_cluster() {
  priority_class urgent 1000 | create
  # Each sample passes over nodes that the scheduler could clear for the pod, and would offer them.
  add_crowd 400
  local i
  for ((i = 0; i < 400; i += 50)); do
    fake_report "fake-crowd-$i"
    pod "low-$i" on=fake nodeName="fake-crowd-$i" cpu=12 grace=30 | jq '.metadata.labels.app = "low"' | create
  done
  add_fake_node fake-free
  pod urgent count=2 on=fake cpu=6 numa=1 priority=urgent | create
  eventually 20 prints 2 count_pods urgent '.spec.nodeName == "fake-free"'
  prints 0 count_pods low .metadata.deletionTimestamp

  pod third on=fake cpu=6 numa=1 priority=urgent | create
  eventually 40 prints 1 count_pods low .metadata.deletionTimestamp
  finish_pods .
  wait_bound third 20
  prints 7 count_bound low
}

test_a_pod_that_fits_nowhere_is_left_in_peace_whatever_its_samples() {
  needs_kubernetes 32 "a change to a Node's annotations does not have the scheduler try a pod again"
  # The scheduler's own filters refuse an irregular share of the nodes, for two reasons.
  add_crowd 600 '($i * $i * 7 % 101) as $luck | if $luck < 15 then .status[].cpu = "1"
    elif $luck < 40 and $i > 200 then .metadata.labels["e2e/fake"] = "false" else . end'
  fake_report fake-crowd-3
  pod hopeless on=fake cpu=12 numa=1 | create
  wait_refused hopeless 'sampled node.*Insufficient cpu|Insufficient cpu.*sampled node'
  local i version
  # Each of these has the scheduler try the pod on another sample.
  for i in {1..8}; do kubectl annotate node fake-crowd-1 --overwrite "turn=$i" >/dev/null; done
  wait_refused hopeless 'NUMA node with room'
  version=$(query .metadata.resourceVersion pod hopeless)
  for i in {1..8}; do kubectl annotate node fake-crowd-1 --overwrite "turn=again-$i" >/dev/null; done
  throughout 2 prints "$version" query .metadata.resourceVersion pod hopeless
}

test_replicas_spread_and_preferences_hold_beyond_the_sample() {
  # Most samples have only nodes of the large zone.
  add_crowd 600 'if $i < 8 then .metadata.labels["topology.kubernetes.io/zone"] = "small-\($i % 2)" else . end'
  deployment 9 web on=fake | create
  deployment 6 db on=fake | jq '.kind = "StatefulSet" | .spec.podManagementPolicy = "Parallel"' | create
  jq -n '{apiVersion: "v1", kind: "Service", metadata: {name: "served"}, spec: {clusterIP: "None", selector: {app: "served"}}}' | create
  defer kubectl delete service served
  eventually 40 prints 9 count_bound web
  eventually 40 prints 6 count_bound db
  pod served count=6 on=fake | create
  eventually 40 prints 6 count_bound served
  local spread='[.items[].spec.nodeName | ltrimstr("fake-crowd-") | tonumber]
    | [(unique | length), (group_by(if . < 8 then . % 2 else 2 end) | map(length))]'
  prints '[9,[3,3,3]]' query "$spread" pods -l app=web
  prints '[6,[2,2,2]]' query "$spread" pods -l app=db
  prints '[6,[2,2,2]]' query "$spread" pods -l app=served

  local i
  for i in 100 400; do
    expect_placed "homesick-$i" "fake-crowd-$i" '.spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution =
      [{weight: 1, preference: {matchExpressions: [{key: "kubernetes.io/hostname", operator: "In", values: ["fake-crowd-'$i'"]}]}}]'
    expect_placed "friend-$i" "fake-crowd-$i" '.spec.affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution =
      [{weight: 1, podAffinityTerm: {topologyKey: "kubernetes.io/hostname", labelSelector: {matchLabels: {app: "homesick-'$i'"}}}}]'
  done
  add_fake_node fake-numa
  expect_placed pinned fake-numa . @numa-count=1 @numa-policy=preferred
}
