# shellcheck shell=bash
# Restarts of the kubelet and of the plugin. faults-long/restarts.sh repeats them many times.

test_a_kubelet_restart_on_a_busy_node_kills_no_pod() {
  start_holders
  start_busy_pod Burstable
  restart_kubelet_beside_holders 2
  matches init warnings_of InitContainerHoldsSlots holder-0
}

test_a_plugin_says_that_it_is_stopping_and_the_next_one_clears_that() {
  record_history
  restart_plugin
  eventually 5 grep -q '"pluginStopping":true' "$TEST_TMP/reports.history"
  eventually 10 prints false report '.pluginStopping // false'
}

test_a_node_whose_plugin_is_stopping_takes_only_pods_without_slots() {
  add_fake_node fake-1 '.pluginStopping = true'
  { pod pinned on=fake numa=1 && pod scratch on=fake disk=1 && pod plain on=fake; } | create
  wait_bound plain
  wait_refused pinned plugin
  wait_refused scratch plugin
  fake_report fake-1
  wait_bound pinned 10
  wait_bound scratch 10
}

test_a_pod_with_numa_count_needs_no_plugin() {
  local before
  pod early @numa-count=1 cpu=300m restart=Always | create
  wait_running early
  eventually 10 prints 0 cpus_of early
  before=$(query .status.containerStatuses pod early)

  defer kubectl rollout status -n berth-system daemonset/berth-plugin --timeout 60s
  defer kubectl label node local --overwrite lab.berth.dev/kubelet=true
  kubectl label node local lab.berth.dev/kubelet- >/dev/null
  eventually 60 prints 0 query '.items | length' pods -n berth-system -l app.kubernetes.io/component=plugin
  lab kill kubelet
  lab start kubelet
  pod late @numa-count=1 cpu=300m | create
  pod surplus @numa-count=1 cpu=500m | create
  wait_running late
  wait_refused surplus 'NUMA node'
  prints "$before" query .status.containerStatuses pod early

  kubectl label node local lab.berth.dev/kubelet=true >/dev/null
  eventually 60 prints 0 cpus_of late
}
