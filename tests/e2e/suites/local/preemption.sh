# shellcheck shell=bash disable=SC2016
# Making room with the real scheduler, on Nodes that have no kubelet. A victim there stays terminating
# until the test ends it.

terminating() { query '.items[] | select(.metadata.deletionTimestamp).metadata.name' pods; }
count_terminating() { terminating | wc -l; }

# resident NAME NUMA_NODE POD_ARGS...: a pod that is on that NUMA node of fake-1 already.
resident() { pod "$1" on=fake nodeName=fake-1 numa=1 grace=30 "@placement={\"numaNodes\":[$2]}" "${@:3}"; }

# expect_preemption POD VICTIMS: that many terminate gracefully, and the pod is bound once they have gone.
expect_preemption() {
  local start name
  eventually 30 prints "$2" count_terminating
  throughout 2 prints "$2" count_terminating
  prints "" node_of "$1"
  for name in $(terminating); do
    prints "True 30" query '"\(.status.conditions[] | select(.type == "DisruptionTarget").status) \(.metadata.deletionGracePeriodSeconds)"' pod "$name"
    wait_event Preempted "$name"
  done
  wait_event Preempting "$1"
  start=$(now_ms)
  finish_pods .
  wait_bound "$1" 5
  note "$2 victim(s); bound $(($(now_ms) - start)) ms after their exit"
  prints 0 count_terminating
}

test_a_pinned_pod_preempts_on_one_numa_node_of_a_full_node() {
  priority_class urgent 1000 | create
  add_large_fake_node fake-1
  add_large_fake_node fake-2
  record_history
  pod low count=16 on=fake cpu=4 numa=1 grace=30 | create
  eventually 30 prints 16 count_bound low
  pod urgent on=fake cpu=12 numa=1 priority=urgent | create
  expect_preemption urgent 3
  prints 13 count_bound low
  eventually 10 prints "" history_violations
}

test_a_pinned_pod_preempts_where_only_berth_refuses_it() {
  { priority_class urgent 1000 && priority_class patient 1000 Never; } | create
  add_large_fake_node fake-1
  record_history
  { resident low-0 0 cpu=4 && resident low-1 0 cpu=6 && resident low-2 1 cpu=4 && resident low-3 1 cpu=6; } | create
  pod patient on=fake cpu=8 @numa-count=1 priority=patient | create
  wait_refused patient NUMA
  throughout 2 prints 0 count_terminating
  matches 'preemptionPolicy is Never.*moved or ended:.  e2e/low-' berth explain patient -n e2e
  pod urgent on=fake cpu=8 @numa-count=1 priority=urgent >"$TEST_TMP/urgent.json"
  matches 'preempts e2e/low-' berth plan --live --preempt -n e2e -f "$TEST_TMP/urgent.json"

  # The pod that has waited longer must not get the room that was made for this one.
  create <"$TEST_TMP/urgent.json"
  eventually 10 matches 'held: 8 cpu, 16 MiB memory on NUMA node ., for e2e/urgent' berth top fake-1
  expect_preemption urgent 1
  eventually 10 prints "" history_violations
  eventually 10 prints "" holds fake-1
}

test_a_disruption_budget_steers_the_choice_of_victims() {
  { priority_class urgent 1000 && priority_class modest 10; } | create
  add_fake_node fake-1
  { resident guarded 0 cpu=5 && resident dearer 1 cpu=5 priority=modest; } | create
  kubectl patch pod guarded --subresource=status --patch '{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}' >/dev/null
  kubectl create poddisruptionbudget guarded --selector app=guarded --min-available 1 >/dev/null
  eventually 10 prints 1 query .status.currentHealthy poddisruptionbudget guarded
  pod first on=fake cpu=4 numa=1 priority=urgent | create
  eventually 30 prints dearer terminating
  finish_pods .
  wait_bound first

  pod second on=fake cpu=5 numa=1 priority=urgent | create
  wait_event NoVictims second
  matches 'PodDisruptionBudgets protect' berth explain second -n e2e
  prints "" terminating
  kubectl delete poddisruptionbudget guarded >/dev/null
  eventually 30 prints guarded terminating
}

test_a_useless_preemption_is_vetoed_and_the_pod_is_told() {
  priority_class urgent 1000 | create
  add_fake_node fake-1
  { resident low 0 cpu=8 && resident other 1 cpu=8; } | create
  pod wide on=fake cpu=10 numa=1 priority=urgent | create
  eventually 30 matches 'NUMA node' warnings_of PreemptionVetoed wide
  prints "" terminating
}

test_no_pod_takes_the_room_while_a_claim_is_being_provisioned() {
  add_fake_node fake-1 '.numaNodes |= .[:1]'
  local_volume slow /mnt/disks/0/slow fake-1 >"$TEST_TMP/volume.json"
  jq 'select(.kind != "PersistentVolume") | if .provisioner then .provisioner = "example.com/slow" else . end' "$TEST_TMP/volume.json" | create
  pod database on=fake cpu=6 numa=1 claim=slow | create
  eventually 20 prints 'volume database' holds fake-1
  pod ordinary on=fake cpu=6 numa=1 | create
  wait_refused ordinary held
  jq 'select(.kind == "PersistentVolume") | .spec.claimRef = {namespace: "e2e", name: "slow"}' "$TEST_TMP/volume.json" | create
  wait_bound database
  prints "" node_of ordinary
}
