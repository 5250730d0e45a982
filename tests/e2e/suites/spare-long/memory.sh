# shellcheck shell=bash disable=SC2016
# A service takes back the memory that it has reserved.
# shellcheck source=tests/e2e/lib/spare.sh
source "$E2E_LIB/spare.sh"
# shellcheck source=tests/e2e/lib/numa.sh
source "$E2E_LIB/numa.sh"

is_dead() { matches '^(Failed)?$' kubectl get pod "$1" --ignore-not-found -o 'jsonpath={.status.phase}'; }

# grows_ten_times SERVICE_MIB RATE_MIB SPARE_MIB SPARE_POD_ARG...: in each round, a spare pod fills
# memory that the pod `service` then needs. It ignores SIGTERM, and has a long grace period.
grows_ten_times() {
  local round name evicted=0
  for ((round = 1; round <= 10; round++)); do
    name=batch-$round
    spare_pod "$name" 1000 "$(($3 + 30))Mi" grace=300 run="berth-hog --memory $3MiB; exit 1" "${@:4}" | create
    eventually "$POD_TIMEOUT" matches started kubectl logs "$name"
    kubectl exec service -- berth-hog --memory "$1MiB" --growth "$2MiB" --seconds 1 >/dev/null ||
      fail "the service was killed in round $round"
    eventually 60 is_dead "$name"
    [[ -z $(events_of SpareEvicted "$name") ]] || evicted=$((evicted + 1))
  done
  prints "Running 0" query '.status | "\(.phase) \(.containerStatuses[0].restartCount)"' pod service
  prints "" query '.items[] | select(.reason == "Evicted").message' events
  note "at $2 MiB/s, only spare pods died, 10 times of 10; Berth evicted $evicted of them"
  expect_equal "spare pods that Berth evicted" "$evicted" 10
}

test_only_spare_pods_die_when_a_service_grows_on_this_machine() {
  local capacity
  capacity=$(query '.status.capacity.memory | amount' node local)
  echo "systemReserved: {memory: $((capacity / 1048576 - 2148))Mi}" >"$TEST_TMP/small.yaml"
  defer lab kubelet-config local
  lab kubelet-config local "$TEST_TMP/small.yaml"
  eventually 60 prints true report '.resources["berth.dev/spare-memory"].physical | amount < 2e9'
  pod service memory=1700Mi | create
  wait_running service
  grows_ten_times 1680 200 1000
}

# The whole node has memory to spare throughout, and so has its other NUMA node.
test_only_spare_pods_die_when_a_service_grows_on_one_numa_node() {
  local own
  pod service on=numa numa=1 cpu=5 memory=1450Mi | create
  wait_running service
  own=$(placement_of service .numaNodes)
  spare_pod bystander 100 900Mi on=numa numa=1 first='berth-hog --memory 100MiB &' | create
  wait_running bystander
  expect_error . prints "$own" placement_of bystander .numaNodes
  grows_ten_times 1420 50 800 on=numa numa=1
  prints "Running null" query '"\(.status.phase) \(.metadata.deletionTimestamp)"' pod bystander
}

test_caps_hold_under_systemd() {
  spare_pod batch 300 64Mi on=numa | create
  wait_running batch
  prints "1 300000 $((64 << 20))" caps_of batch
  on_numa 'systemctl daemon-reload'
  eventually 10 prints "1 300000 $((64 << 20))" caps_of batch
  lab kill kubelet numa
  lab start kubelet numa
  pod marker on=numa | best_effort | create
  wait_running marker
  prints "1 300000 $((64 << 20))" caps_of batch
  prints 0 query '.status.containerStatuses[0].restartCount' pod batch
}
