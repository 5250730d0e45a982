# shellcheck shell=bash disable=SC2016
# Outside load, from real processes. It needs a machine on which nothing else is busy. The sleeps
# are the times within which the report must move, or during which it must not.

# The report's figures, from a watch: polling with kubectl would itself be outside load.
outside() {
  tail -n 1 "$TEST_TMP/reports" | jq -c -L "$E2E_LIB" 'include "quantity"; .object.status | {
    cpu: (.resources.cpu.external | amount),
    memory: (.resources.memory.external | amount),
    bytesPerSecond: (.disks[] | select(.path == "/mnt/disks/a").resources["berth.dev/disk-bandwidth"].external | amount)}'
}

# expect_rise SHARE HOG BEFORE AFTER [PERCENT]: each figure that the hog has rose by SHARE of it, within
# PERCENT (15) of it.
expect_rise() {
  note "hog $2: from $3 to $4"
  jq -ne --argjson share "$1" --argjson hog "$2" --argjson before "$3" --argjson after "$4" --argjson percent "${5:-15}" \
    'all($hog | keys[]; ($after[.] - $before[.] - $share * $hog[.] | fabs) <= $percent / 100 * $hog[.])' >/dev/null ||
    fail "expected a rise of $1 times the hog's figures"
}

# expect_no_rise HOG BEFORE AFTER: the machine's own load may fall meanwhile, or rise by less than
# 30% of the hog's.
expect_no_rise() {
  expect_rise 0 "$1" "$2" "$(jq -c --argjson before "$2" 'with_entries(.value = ([.value, $before[.key]] | max))' <<<"$3")" 30
}

# The figures after a CPU hog has ended. The CPU's falls after 8 samples of 3 s, to what the last
# three show, so nothing may run meanwhile.
after_the_fall() {
  sleep 30
  outside
}

# hog_outside ARGS...: runs for 17 s, and returns 15 s into them. Sets $hog to its process.
hog_outside() {
  : >"$TEST_TMP/progress"
  lab on local "$(program berth-hog)" --seconds 17 "$@" >"$TEST_TMP/hog" 2>"$TEST_TMP/progress" &
  hog=$!
  eventually 60 grep -q started "$TEST_TMP/progress"
  sleep 15
}

watch_reports() {
  "$ROOT/hack/lab" exec kubectl get --raw \
    '/apis/berth.dev/v1alpha1/nodeberths?watch=true&resourceVersion=0&fieldSelector=metadata.name=local' >"$TEST_TMP/reports" &
  defer kill $!
  eventually 10 grep -q '"ADDED"' "$TEST_TMP/reports"
}

# It has a test of its own, since the kernel's work for it is outside CPU load.
test_a_disk_hog_is_outside_load_unless_it_is_in_a_pod() {
  local hog baseline loaded figures end
  use_profile load
  watch_reports
  baseline=$(outside)
  defer on_node 'rm -f /mnt/disks/a/hog'
  hog_outside --file /mnt/disks/a/hog --rate 30MB
  loaded=$(outside)
  pod patient cpu=0 disk=1 bandwidth=185M @disk-class=fast | create
  wait_refused patient disk-bandwidth
  wait "$hog"
  end=$SECONDS
  figures=$(jq -c '{bytesPerSecond}' "$TEST_TMP/hog")
  expect_rise 1 "$figures" "$baseline" "$loaded"
  wait_bound patient 60
  note "the waiting pod was bound $((SECONDS - end)) s after the hog's end"

  pod hog cpu=0 disk=1 @disk-class=fast run='exec berth-hog --file /berth/disk0/hog --rate 30MB' | create
  wait_running hog
  sleep 15
  expect_rise 0 "$figures" "$baseline" "$(outside)"
  expect_near "the pod's unreserved traffic" \
    "$(report 'disk("a").resources["berth.dev/disk-bandwidth"].unreserved | amount')" 30000000 15
  delete_pods hog
  sleep 10
  expect_rise 0 "$figures" "$baseline" "$(outside)"
}

# expect_no_rise_from_a_pod HOG: neither while it runs, nor when it is deleted.
expect_no_rise_from_a_pod() {
  local baseline loaded log
  # Starting a pod is outside load too, so this one starts before the baseline and waits.
  pod hog cpu=0 disk=1 @disk-class=fast \
    run='until [ -e /berth/disk0/go ]; do sleep 1; done; exec berth-hog --cpu 0.5 --memory 2GiB' | create
  wait_running hog
  baseline=$(after_the_fall)
  on_node 'for folder in /mnt/disks/a/berth-scratch/*/data; do touch "$folder/go"; done'
  sleep 20
  loaded=$(outside)
  log=$(kubectl logs hog)
  delete_pods hog
  expect_equal "the pod's hog" "$log" started
  expect_no_rise "$1" "$baseline" "$loaded"
  sleep 10
  expect_no_rise "$1" "$baseline" "$(outside)"
}

test_cpu_and_memory_hogs_are_outside_load_unless_they_are_in_a_pod() {
  local hog baseline loaded figures try status
  # A new plugin reports the memory as it is now, not as an earlier test left it.
  restart_plugin
  use_profile load
  watch_reports

  # Touching the memory keeps a core busy for seconds, so this run says nothing about CPU.
  baseline=$(outside)
  hog_outside --memory 2GiB --cpu 0.5
  loaded=$(outside)
  wait "$hog"
  expect_rise 1 "$(jq -c '{memory}' "$TEST_TMP/hog")" "$baseline" "$loaded"

  # The machine's own load, steal time included, can move by more than the tolerance.
  baseline=$(after_the_fall)
  for try in 1 2 3 4 5 6; do
    hog_outside --cpu 0.5
    loaded=$(outside)
    wait "$hog"
    figures=$(jq -c '{cpu}' "$TEST_TMP/hog")
    attempt expect_rise 1 "$figures" "$baseline" "$loaded"
    ((status != 0)) || break
    ((try < 6)) || fail "the CPU hog never showed at its own size"
    baseline=$(after_the_fall)
  done

  expect_no_rise_from_a_pod "$(jq -c '.memory = pow(2; 31)' <<<"$figures")"
}
