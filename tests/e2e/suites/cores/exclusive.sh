# shellcheck shell=bash disable=SC2016
# Exclusive cores, on the emulated node with cgroup v2 and on the node `local`.
# shellcheck source=tests/e2e/lib/exclusive.sh
source "$E2E_LIB/exclusive.sh"
# shellcheck source=tests/e2e/lib/numa.sh
source "$E2E_LIB/numa.sh"

# neighbours NODE ROUND: short pods of each class but Guaranteed, from both schedulers.
neighbours() {
  pod "pinned-$2" on="$1" numa=1 run='sleep 2'
  pod "stock-$2" on="$1" scheduler=default-scheduler run='sleep 2'
  pod "least-$2" on="$1" run='sleep 2' | best_effort
}

# A pod with a slot that arrives while the plugin is away is failed by the kubelet.
wait_ended() { eventually "$POD_TIMEOUT" matches 'Succeeded|Failed' phase_of "$1"; }

restart() {
  lab kill "$1" "${2:-local}"
  lab start "$1" "${2:-local}"
}

# kill_in POD NAMESPACE NODE: sends SIGKILL to the pod's first container.
kill_in() {
  lab on "$3" ctr --namespace k8s.io tasks kill --signal KILL \
    "$(query '.status.containerStatuses[0].containerID | ltrimstr("containerd://")' pod -n "$2" "$1")"
}

plugin_on() { berth_pods plugin "select(.spec.nodeName == \"$1\").metadata.name"; }
kill_plugin() { kill_in "$(plugin_on "$1")" berth-system "$1"; }

lose_the_assignments() {
  lab on "$1" rm /var/lib/berth/assignments.json
  kill_plugin "$1"
}

# cores_hold_through_crashes NODE CPU: the owner is Guaranteed, so the kernel itself keeps the
# neighbours off its cores while the plugin is away. Under systemd, it does so for a QoS class only
# while some pod of that class runs.
cores_hold_through_crashes() {
  local node=$1 cpus fault round=0 name
  record_history
  record_cpusets "$node"
  exclusive_pod owner "$node" "$2" "+cpu=$2" +memory=16Mi restart=Always first='echo "$BERTH_CPUS"' | create
  pod resident on="$node" | best_effort | create
  wait_running owner resident
  cpus=$(cpus_of owner)
  for fault in "kill_plugin $node" "kill_container $(leader_pod) extender" "restart kubelet $node" \
    "restart containerd $node" "restart apiserver" "lose_the_assignments $node" "kill_in owner e2e $node"; do
    round=$((round + 1))
    neighbours "$node" "$round" | create
    $fault
    for name in pinned stock least; do wait_ended "$name-$round"; done
    eventually "$POD_TIMEOUT" kubectl wait -n berth-system --for=condition=Ready "pod/$(plugin_on "$node")"
    eventually "$POD_TIMEOUT" prints "$cpus" cpus_of owner
    eventually 60 prints "$cpus" exclusive_cpus_of owner
  done
  prints "$cpus" kubectl logs owner
  prints 1 query '.status.containerStatuses[0].restartCount' pod owner
  prints "" cpuset_violations
  note "$(grep -c processes "$TEST_TMP/cpusets") samples; $(query '[.items[] | select(.status.phase == "Succeeded")] | length' pods) of $((3 * round)) neighbours ran"
}

test_cores_hold_through_crashes_on_the_emulated_node() { cores_hold_through_crashes numa 2; }

test_cores_hold_through_crashes_on_this_machine() {
  needs_a_second_core
  cores_hold_through_crashes local 200m
}

test_cores_hold_through_churn() {
  local round name
  prints '[2,2]' report '[.numaNodes[].threadsPerCore]' numa
  record_history
  record_cpusets numa
  pod resident on=numa scheduler=default-scheduler | create
  wait_running resident
  # Three CPUs are two cores, which only NUMA node 0 can spare. The owner is Burstable.
  exclusive_pod owner numa 3 | create
  wait_running owner
  prints 4-7 cpus_of owner
  prints 0-3,8-11 cpus_of resident
  for round in 1 2; do
    {
      neighbours numa "$round"
      pod "guaranteed-$round" on=numa +cpu=500m cpu=500m +memory=16Mi run='sleep 2'
      exclusive_pod "second-$round" numa 1
    } | create
    for name in pinned stock least guaranteed; do output_of "$name-$round"; done
    wait_running "second-$round"
    matches '^(2-3|10-11)$' cpus_of "second-$round"
    delete_pods "second-$round"
  done
  prints "" history_violations
  prints "" cpuset_violations
  note "$(grep -c processes "$TEST_TMP/cpusets") samples"
  delete_pods owner
  eventually 30 prints 0-11 cpus_of resident
  eventually 30 prints "" on_numa 'cat /var/lib/berth/exclusive-cpus'
}

test_the_checker_sees_a_pod_on_an_exclusive_core() {
  defer install_chart
  install_chart --set 'profiles[0].mode=schedule,profiles[0].outsideLoad=score'
  eventually 120 prints schedule report .mode
  needs_a_second_core
  record_history
  record_cpusets local
  { exclusive_pod owner local 200m && pod other; } | create
  wait_running owner other
  eventually 20 matches 'sh of other could run on .* of owner' cpuset_violations
}

resize_cpu() {
  kubectl patch pod "$1" --subresource resize --patch \
    "{\"spec\": {\"containers\": [{\"name\": \"main\", \"resources\": {\"requests\": {\"cpu\": \"$2\"}}}]}}" >/dev/null
}

test_cores_follow_a_resize_and_are_taken_by_preemption() {
  needs_kubernetes 33 "a pod cannot be resized"
  exclusive_pod owner numa 4 | create
  wait_running owner
  resize_cpu owner 5
  eventually 60 prints 2-7 cpus_of owner
  wait_event ExclusiveCpusChanged owner
  resize_cpu owner 7
  eventually 60 matches 'has 6 CPU.* calls for 8' warnings_of TooFewExclusiveCpus owner
  prints 2-7 cpus_of owner
  resize_cpu owner 3
  eventually 120 prints 4-7 cpus_of owner

  exclusive_pod waiter numa 3 | create
  wait_refused waiter 'whole cores for 3 cpu and keep enough shared CPUs'
  matches 'NUMA node 0: needs 2 core.* 1 core.* can be given with one left shared' berth explain waiter -n e2e
  delete_pods waiter
  priority_class urgent 1000 | create
  exclusive_pod urgent numa 3 priority=urgent | create
  wait_running urgent
  wait_event Preempted owner
  prints 4-7 cpus_of urgent
}

test_outside_load_on_exclusive_cores_is_reported() {
  local cpus
  needs_a_second_core
  exclusive_pod owner local 200m | create
  wait_running owner
  cpus=$(cpus_of owner)
  lab on local sh -c 'echo $$ >/run/hog.pid; exec "$@"' sh taskset -c "$cpus" "$(program berth-hog)" --cpu 1 &>/dev/null &
  defer on_node 'kill "$(cat /run/hog.pid)"'
  eventually 60 prints true report '.exclusive[].external | amount > 0.8'
  wait_event OutsideLoadOnExclusiveCpus owner
  matches 'Exclusive CPUs: .* processes outside Kubernetes use (0\.[89]|1)' berth explain owner -n e2e
}

test_uninstalling_gives_the_cores_back() {
  { exclusive_pod owner numa 2 +cpu=2 +memory=16Mi && pod other on=numa; } | create
  wait_running owner other
  expect_error . prints 0-11 cpus_of other
  defer install_chart
  helm uninstall berth --wait --timeout 120s
  eventually 120 prints "" kubectl get pods -n berth-system -o name
  prints 0-11 cpus_of other
  pod later on=numa scheduler=default-scheduler | create
  wait_running later
  prints 0-11 cpus_of later
}
