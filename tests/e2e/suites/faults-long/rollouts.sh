# shellcheck shell=bash
# Upgrades and failover.

test_an_upgrade_under_load() {
  defer install_chart
  burst_across install_chart --set scheduling.shortlist=40
}

# With its extender alone killed, the leader would keep its lease.
kill_leader() {
  kill_container "$leader" kube-scheduler
  kubectl delete pod -n berth-system "$leader" --wait=false >/dev/null
}

test_the_second_replica_takes_over() {
  defer install_chart
  install_chart --set scheduler.replicas=2
  local leader
  leader=$(leader_pod)
  burst_across kill_leader
  # The burst may have been bound before the leader died. These two cannot have been.
  delete_running 2
  eventually 60 prints 8 count_running burst
  [[ $(leader_pod) != "$leader" ]] || fail "$leader still leads"
  check_invariants
}

test_room_stays_held_through_a_failover() {
  local leader
  defer install_chart
  install_chart --set scheduler.replicas=2
  { priority_class urgent 1000 && priority_class patient 1000 Never; } | create
  add_fake_node fake-1
  record_history
  pod low count=2 on=fake cpu=5 numa=1 grace=100 | create
  eventually 60 prints 2 count_bound low
  pod patient on=fake cpu=4 numa=1 priority=patient | create
  wait_refused patient NUMA
  pod urgent on=fake cpu=6 numa=1 priority=urgent | create
  eventually 30 prints 1 count_pods low .metadata.deletionTimestamp

  leader=$(leader_pod)
  kill_container "$leader" extender
  kill_leader
  finish_pods 'select(.metadata.labels.app == "low")'
  wait_bound urgent 90
  [[ $(leader_pod) != "$leader" ]] || fail "$leader still leads"
  prints "" node_of patient
  prints 1 count_pods low '.metadata.deletionTimestamp == null'
  eventually 10 prints "" history_violations
}

# count_in POD METRIC
count_in() { metrics_of "$1" | total "^$2"; }

# give_work NODE: a new node with a taint to remove and a pod to evict.
give_work() {
  local overrun
  tainted_fake_node "$1" | create
  pod "greedy-$1" on=fake nodeName="$1" disk=1 space=1Mi | create
  overrun="{uid: \"$(uid_of "greedy-$1")\", disk: \"disk-0\", used: \"2Mi\", requested: \"1Mi\"}"
  fake_report "$1" ".overruns = [$overrun]"
}

# expect_work_done_by POD NODE: that replica has done what `give_work` gave, and wakes a waiting pod.
expect_work_done_by() {
  local wakeups
  eventually 60 prints false has_startup_taint "$2"
  wait_evicted "greedy-$2"
  eventually 10 prints 1 count_in "$1" berth_evictions_total
  pod "waiting-$2" on=fake disk=1 "@disk-class=$2" | create
  wait_refused "waiting-$2" class
  wakeups=$(count_in "$1" berth_wakeups_total)
  fake_report "$2" ".disks[].class = \"$2\""
  wait_bound "waiting-$2" 10
  (($(count_in "$1" berth_wakeups_total) > wakeups)) || fail "$1 counted no wake-up"
}

test_only_the_leading_replica_evicts_wakes_and_removes_taints() {
  local leader standby extender
  defer install_chart
  install_chart --set scheduler.replicas=2
  # New pods, so that their counters start at 0.
  kubectl rollout restart -n berth-system deployment/berth-scheduler >/dev/null
  kubectl rollout status -n berth-system deployment/berth-scheduler --timeout 120s >/dev/null
  eventually 60 matches "^($(berth_pods scheduler .metadata.name | paste -sd '|'))\$" leader_pod
  leader=$(leader_pod)
  standby=$(berth_pods scheduler ".metadata.name | select(. != \"$leader\")")
  # The extender that the leading scheduler calls takes the extenders' own Lease.
  pod plain | create
  wait_bound plain
  eventually 30 prints 1 count_in "$leader" berth_leader
  eventually 30 prints 0 count_in "$standby" berth_leader

  # The leader's extender is held for less than the 15 s that its Lease lasts, so nobody may act.
  extender=$(container_id "$leader" extender)
  defer signal_container CONT "$extender"
  signal_container STOP "$extender"
  give_work fake-1
  throughout 4 prints true has_startup_taint fake-1
  prints 1 count_bound greedy-fake-1
  signal_container CONT "$extender"
  expect_work_done_by "$leader" fake-1
  prints 0 count_in "$standby" berth_evictions_total
  prints 0 count_in "$standby" berth_wakeups_total

  # Going back to one replica removes the leader, and starts no third pod that could win the Lease.
  kubectl annotate pod -n berth-system "$leader" controller.kubernetes.io/pod-deletion-cost=-1 >/dev/null
  install_chart
  eventually 60 prints "$standby" leader_pod
  eventually 60 prints 1 count_in "$standby" berth_leader
  give_work fake-2
  expect_work_done_by "$standby" fake-2
}

test_a_bad_configuration_stops_the_rollout_and_says_why() {
  defer install_chart
  pod resident numa=1 disk=1 run="$(witness)" | create
  wait_running resident
  expect_error 'not ready|deadline' install_chart --timeout 20s \
    --set-json 'profiles=[{"disks": [{"path": "/mnt/disks/a", "resources": {"berth.dev/disk-bandwidth": {"capacity": "2 GB"}}}]}]'
  expect_match "the plugin's log" "$(kubectl logs -n berth-system "$(plugin_pod)")" 'disk-bandwidth.*capacity'
  pod plain | create
  wait_bound plain
  expect_equal "the resident" "$(count_running resident)" 1
}
