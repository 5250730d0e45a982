# shellcheck shell=bash disable=SC2016
# What an operator can measure without Prometheus: pods' use, and a disk's capacity.

# figure POD RESOURCE FIELD: from the JSON of `top pods` in $shown.
figure() {
  jq -r -L "$E2E_LIB" --arg pod "$1" --arg resource "$2" --arg field "$3" 'include "quantity";
    first(.pods[] | select(.name == $pod).resources[] | select(.resource | endswith($resource)))[$field] | tostring | amount' <<<"$shown"
}

expect_top_pods_to_agree() {
  local shown own name
  for name in steady throttled; do
    kubectl exec $name -- sh -c 'exec berth-hog --seconds 9 --file /berth/disk0/file --size 8MiB --block 64KiB $LOAD' >"$TEST_TMP/$name" 2>"$TEST_TMP/$name.log" &
  done
  for name in steady throttled; do eventually 10 grep -q started "$TEST_TMP/$name.log"; done
  shown=$(berth top pods -n e2e --window 5s -o json)
  wait
  own=$(<"$TEST_TMP/steady")
  note "steady says $own; top pods: $(figure steady cpu used) cpu, $(figure steady memory used) B," \
    "$(figure steady bandwidth used) B/s, $(figure steady iops used) IOPS"
  expect_near cpu "$(figure steady cpu used)" "$(jq .cpu <<<"$own")" 10
  expect_near memory "$(figure steady memory used)" "$(jq .memory <<<"$own")" 10
  expect_near bandwidth "$(figure steady bandwidth used)" "$(jq .bytesPerSecond <<<"$own")" 10
  expect_near iops "$(figure steady iops used)" "$(jq .iops <<<"$own")" 10
  own=$(<"$TEST_TMP/throttled")
  note "throttled says $own; top pods: $(figure throttled cpu used) cpu, $(figure throttled bandwidth used) B/s"
  expect_near "bandwidth at the limit" "$(figure throttled bandwidth used)" "$(jq .bytesPerSecond <<<"$own")" 10
  expect_near "its time at the limit" "$(figure throttled bandwidth throttledPercent)" 100 10
  (($(figure throttled cpu throttledPercent) > 30)) || fail "its CPU limit does not show: $shown"
  expect_equal "the others' time at their limits" \
    "$(figure steady bandwidth throttledPercent) $(figure idle bandwidth throttledPercent) $(figure idle bandwidth used)" '0 0 0'
}

with_load() { jq --arg load "$1" '.spec.containers[0].env = [{name: "LOAD", value: $load}]'; }

test_top_pods_agrees_with_the_workloads_and_tells_throttled_from_idle() {
  local shown
  pod steady numa=1 disk=1 bandwidth=20M iops=1000 space=50Mi @disk-class=fast |
    with_load '--cpu 0.3 --memory 200MiB --rate 4MiB' | create
  pod throttled disk=1 bandwidth=5M +cpu=200m @disk-class=slow | with_load '--cpu 0.4' | create
  pod idle disk=1 bandwidth=5M @disk-class=slow | create
  wait_running steady throttled idle
  eventually 15 prints '5000000 max' disk_limits_of throttled
  measure expect_top_pods_to_agree

  expect_equal "who holds disk b" "$(berth top pods --disk /mnt/disks/b --window 1s -o json | jq -c '[.pods[].name]')" '["idle","throttled"]'
  expect_match "who holds NUMA node 0" "$(berth top pods --node local --numa 0 --window 1s)" \
    '^POD[^/]*/[^/]*e2e/steady on local.*numa 0 +memory.*/mnt/disks/a +bandwidth +20 MB/s +20 MB/s'
  eventually 40 matches '^8388608|^839' eval 'metrics_of "$(plugin_pod)" | total "^berth_pod_used.*pod=.steady.*disk-space"'
  expect_match explain "$(berth explain steady -n e2e)" $'Pin and limits: +in force\n'
}

test_calibrate_measures_a_disk_from_afar() {
  local lines
  expect_error 'local cannot mount /mnt/disks/a/absent' berth calibrate local /mnt/disks/a/absent
  pod resident disk=1 bandwidth=5M @disk-class=fast | create
  wait_bound resident
  expect_error 'from e2e/resident.*--force' berth calibrate local /mnt/disks/a
  lines=$(berth calibrate local /mnt/disks/b/ --seconds 2 --size 32Mi)
  expect_match "its answer" "$lines" $'^#[^\n]*\n- path: "/mnt/disks/b"\n  resources:\n.*capacity: [1-9][0-9.]* MB/s.*iops: \{capacity: [1-9]'
  eventually 20 prints "" kubectl get pods -n berth-system -l app.kubernetes.io/name=berth-calibrate -o name
}
