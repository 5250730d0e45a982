# shellcheck shell=bash disable=SC2016
# The real scheduler and the extender, on Nodes that have a report and no kubelet.

test_free_cpus_on_two_numa_nodes_do_not_add_up() {
  add_fake_node fake-1
  pod resident count=2 on=fake cpu=5 numa=1 | create
  eventually 20 prints 2 count_bound resident
  pod big on=fake cpu=4 numa=1 | create
  wait_refused big 'NUMA node.*4'
  note "$(refusal_of big)"
  pod either on=fake cpu=4 numa=1 @numa-policy=preferred | create
  wait_bound either
  wait_event RunsUnpinned either
  delete_pods either

  # Only the report changes, which the scheduler does not watch.
  fake_report fake-1 '.numaNodes[1].resources.cpu.physical = "9"'
  local start
  start=$(now_ms)
  wait_bound big 5
  note "bound $(($(now_ms) - start)) ms after room appeared"
  expect_equal "its NUMA node" "$(placement_of big .numaNodes)" '[1]'
}

test_fifty_pods_race_for_room_for_ten() {
  local i
  record_history
  for i in 1 2 3 4 5; do add_fake_node fake-$i; done
  # By node totals there would be room for 15.
  pod racer count=50 on=fake cpu=5 numa=1 | create_many
  eventually 60 prints 40 count_refused racer
  eventually 10 prints 10 count_bound racer
  eventually 10 prints "" history_violations
}

test_disk_bandwidth_is_counted_for_each_disk() {
  add_fake_node fake-1 '.disks[0].class = "nvme"'
  pod shared count=3 on=fake disk=1 bandwidth=80M @disk-class=nvme | create
  eventually 20 prints 1 count_refused shared
  eventually 10 prints 2 count_bound shared
  delete_pods -l app=shared

  pod resident count=2 on=fake disk=1 bandwidth=140M | create
  eventually 20 prints 2 count_bound resident
  pod narrow on=fake disk=1 bandwidth=100M | create
  wait_refused narrow disk-bandwidth
  pod wide on=fake disk=2 bandwidth=100M | create
  wait_bound wide
}

test_a_critical_pod_ignores_outside_load() {
  priority_class database 1000000 | create
  add_fake_node fake-1 '.resources.cpu.external = "14"'
  pod batch on=fake cpu=4 | create
  wait_refused batch outside
  pod database on=fake cpu=4 priority=database | create
  wait_bound database

  fake_report fake-1 '.resources.cpu.external = "14" | .outsideLoad = "score"'
  wait_bound batch
}

test_a_node_that_joins_keeps_its_taint_until_it_reports() {
  pod early on=fake numa=1 | create
  tainted_fake_node fake-1 | create
  wait_refused early report
  expect_match taints "$(query .spec.taints node fake-1)" berth.dev/not-ready
  fake_report fake-1
  wait_bound early 10
  eventually 10 prints '["e2e/fake"]' query '[.spec.taints[].key]' node fake-1
}

test_impossible_requests_get_a_reason() {
  add_fake_node fake-1
  {
    pod three on=fake numa=3
    pod zero on=fake numa=0
    pod misspelt on=fake numa=1 @numa-policy=prefered
    pod tape on=fake disk=1 @disk-class=tape
    pod fine on=fake numa=2 disk=2
  } | create
  wait_refused three 'fewer than . NUMA'
  wait_refused zero berth.dev/numa
  wait_refused misspelt numa-policy
  wait_refused tape class
  wait_bound fine
}

test_an_absurd_amount_is_refused_and_an_unknown_annotation_is_warned_about() {
  add_fake_node fake-1
  pod forgetful on=fake disk=1 bandwidth=200 | create
  pod misspelt numa=1 @numa-polcy=preferred | create
  wait_refused forgetful 200M
  wait_running misspelt
  eventually 30 matches berth.dev/numa-polcy warnings_of UnknownAnnotation misspelt
}

test_victims_die_only_where_the_pod_then_fits() {
  priority_class urgent 1000 | create
  # fake-1 has the cheaper victim, and no NUMA node that could ever hold the pod.
  add_fake_node fake-1 '.numaNodes[].resources.cpu.offered = "4"'
  add_fake_node fake-2
  pod bystander on=fake nodeName=fake-1 cpu=12 | create
  priority_class modest 10 | create
  pod victim on=fake nodeName=fake-2 cpu=12 priority=modest | create
  pod urgent on=fake cpu=6 numa=1 priority=urgent | create
  wait_bound urgent
  expect_equal "the pods that are left" "$(query '[.items[] | .metadata.name, .spec.nodeName] | join(" ")' pods)" \
    'bystander fake-1 urgent fake-2'
}

test_a_pod_waits_for_its_victims_space_and_takes_no_more_victims() {
  local node uid
  priority_class urgent 1000 | create
  local space='.disks |= .[:1] | .disks[0].resources["berth.dev/disk-space"] = {physical: "10Gi"}'
  for node in fake-1 fake-2; do
    fake_node $node | jq '.status[]["berth.dev/disk-space"] = "10Gi"' | create
    pod "on-$node" on=fake nodeName=$node disk=1 space=8Gi | create
    uid=$(uid_of "on-$node")
    fake_report $node "$space | .disks[0].holds = {\"$uid\": \"8Gi\"}"
  done
  pod urgent on=fake disk=1 space=8Gi priority=urgent | create
  # One victim has gone, and its folder has not.
  wait_refused urgent 'no disk with room'
  throughout 3 prints 2 query '.items | length' pods
  node=$(query .status.nominatedNodeName pod urgent)
  fake_report "$node" "$space"
  wait_bound urgent
  expect_equal "the nodes of the pods that are left" "$(query '[.items[].spec.nodeName] | sort | join(" ")' pods)" 'fake-1 fake-2'
}

test_a_victims_replacement_does_not_take_the_room_that_it_died_for() {
  local space='.disks |= .[:1] | .disks[0].resources["berth.dev/disk-space"] = {physical: "10Gi"}'
  priority_class urgent 1000 | create
  fake_node fake-1 | jq '.status[]["berth.dev/disk-space"] = "10Gi"' | create
  pod victim on=fake nodeName=fake-1 disk=1 space=4Gi | create
  fake_report fake-1 "$space | .disks[0].holds = {\"$(uid_of victim)\": \"4Gi\"}"
  pod urgent on=fake disk=1 space=8Gi priority=urgent | create
  wait_refused urgent 'no disk with room'
  # With no other victim anywhere, the scheduler gives up the nomination.
  eventually 20 prints "" query '.status.nominatedNodeName // ""' pod urgent
  pod replacement on=fake disk=1 space=4Gi | create
  wait_refused replacement held
  fake_report fake-1 "$space"
  wait_bound urgent
}

test_a_deployment_spreads_and_preferred_affinity_counts() {
  local i
  # More nodes than the shortlist holds. The last zone has the least room, so it scores lowest.
  fake_node template | jq -c 'range(60) as $i | .metadata.name = "fake-\($i)"
    | .metadata.labels += {"kubernetes.io/hostname": .metadata.name, "topology.kubernetes.io/zone": "zone-\([$i / 27 | floor, 2] | min)"}' |
    create
  for i in 54 55 56 57 58 59; do
    pod "resident-$i" on=fake nodeName=fake-$i cpu=2 memory=8Gi
  done | create
  deployment 9 web on=fake cpu=100m | create
  pod homesick on=fake cpu=100m | jq '.spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution =
    [{weight: 1, preference: {matchExpressions: [{key: "kubernetes.io/hostname", operator: "In", values: ["fake-59"]}]}}]' | create
  eventually 30 prints 9 count_bound web
  local nodes
  nodes=$(query '[.items[].spec.nodeName | ltrimstr("fake-") | tonumber]' pods -l app=web)
  expect_equal "nodes of 9 replicas" "$(jq 'unique | length' <<<"$nodes")" 9
  expect_equal "zones of the replicas on $nodes" "$(jq 'map(. / 27 | floor) | unique | length' <<<"$nodes")" 3
  wait_bound homesick
  expect_equal "the preferred node" "$(node_of homesick)" fake-59
}
