# shellcheck shell=bash disable=SC2016
# Upgrades from each release in tests/formats/releases.txt to the checkout, and rolls back.
# shellcheck source=tests/e2e/lib/releases.sh
source "$E2E_LIB/releases.sh"

# The pods that `start_pods` has started so far.
scratch_pods=() volume_pods=()

# start_pods STAGE: a pinned pod with scratch data on both disks, and one with data on a local
# volume. Both have limits.
start_pods() {
  local folder=/mnt/disks/b/volume-$1
  defer on_node 'rm -r $1' "$folder"
  on_node 'mkdir -m 777 $1' "$folder"
  local_volume "$1" "$folder" | create
  pod "scratch-$1" numa=1 disk=2 bandwidth=10M space=20Mi restart=Always \
    first='for disk in 0 1; do echo "$HOSTNAME $disk" >>/berth/disk$disk/file; done' | create
  pod "volume-$1" numa=1 claim="$1" @volumes=data bandwidth=3M iops=200 restart=Always \
    first='echo "$HOSTNAME" >>/data/file' | create
  wait_running "scratch-$1" "volume-$1"
  scratch_pods+=("scratch-$1") volume_pods+=("volume-$1")
  eventually 15 expect_pins_limits_and_data
  identities >"$TEST_TMP/identities"
}

# What must not change while a pod lives: the pod, its container and its placement.
identities() {
  query '.items[] | [.metadata | .name, .uid, .annotations["berth.dev/placement"]]
    + [.status | .phase, (.containerStatuses[] | .containerID, .restartCount)]' pods
}

expect_pins_limits_and_data() {
  local name pin='sed -n "s/^Cpus_allowed_list:.//p" /proc/1/status'
  for name in "${scratch_pods[@]}"; do
    prints "0 $name 0 $name 1" kubectl exec "$name" -- sh -ec "echo \$($pin; cat /berth/disk0/file /berth/disk1/file)"
    # The pod's 10M is divided between its two disks.
    prints '5000000 max' disk_limits_of "$name"
  done
  for name in "${volume_pods[@]}"; do
    prints "0 $name" kubectl exec "$name" -- sh -ec "echo \$($pin; cat /data/file)"
    prints '3000000 200' disk_limits_of "$name"
  done
}

# The plugin holds 10Mi on each disk for each pod with scratch folders, and knows every volume.
expect_pods_in_the_report() {
  prints "[${#scratch_pods[@]},${#scratch_pods[@]},${#volume_pods[@]}]" \
    report '[(disk("a", "b").holds // {} | map(select(. == "10Mi")) | length), (.volumes | length)]'
}

# check_stage STAGE: the programs that run at this stage have lost nothing, and can start new pods.
check_stage() {
  local before
  before=$(<"$TEST_TMP/identities")
  # New pods first: by the time that they run, the plugin has also been over the old ones.
  start_pods "$1"
  prints "" comm -23 <(sort <<<"$before") <(sort "$TEST_TMP/identities")
  eventually 20 expect_pods_in_the_report

  # The plugin still looks after a pod that the release admitted.
  lift_pin_and_limit volume-released
  eventually 20 expect_pins_limits_and_data
  # The extender still counts the earlier pods: each stage takes 5M of disk a's 200M.
  pod too-much disk=1 "bandwidth=$((201 - 5 * ${#scratch_pods[@]}))M" @disk-class=fast | create
  wait_refused too-much disk-bandwidth
  delete_pods too-much
  note "$1: $(running_images), ${#scratch_pods[@]} pods with scratch data and ${#volume_pods[@]} with volumes"
}

expect_images() { eventually 60 prints "plugin $1, extender $2" running_images; }

upgrade_from_and_roll_back_to() {
  local commit=$1 release
  release=$("$ROOT/hack/release" "$commit")
  scratch_pods=() volume_pods=()
  remove_berth
  install_release "$commit" "$release"
  expect_images "$commit" "$commit"
  start_pods released
  offered_names "$release/bin" "$release/source" >"$TEST_TMP/released-names"

  install_chart
  expect_images dev dev
  pod counted @numa-count=1 restart=Always | create
  wait_running counted
  check_stage upgraded
  offered_names "$(program .)" "$ROOT" >"$TEST_TMP/names"
  prints "" comm -23 "$TEST_TMP/released-names" "$TEST_TMP/names"
  note "still offered: $(cut -d' ' -f1 "$TEST_TMP/released-names" | uniq -c | xargs)"

  run_revision 1 DaemonSet
  expect_images "$commit" dev
  check_stage old-plugin

  run_revision 2 DaemonSet
  run_revision 1 Deployment
  expect_images dev "$commit"
  check_stage old-extender

  run_revision 2 Deployment
  helm rollback berth 1 --wait --timeout 5m >/dev/null
  expect_images "$commit" "$commit"
  check_stage rolled-back
  prints 0 cpus_of counted

  # The release clears up after pods that either version admitted.
  sweep
  eventually 60 prints "" scratch_folders
  eventually 30 prints 0 report '[.disks[].holds // {} | length] | add'
  run_deferred
}

test_an_upgrade_and_a_rollback_lose_nothing() {
  local commits commit
  mapfile -t commits <"$ROOT/tests/formats/releases.txt"
  ((${#commits[@]} > 0)) || fail "tests/formats/releases.txt lists no release"
  for commit in "${commits[@]}"; do upgrade_from_and_roll_back_to "$commit"; done
}

explain_only_pod() { berth explain "$(query '.items[0].metadata.name' pods)" -n e2e; }

# The first release charged a pod without berth.dev/volumes on the default disk.
test_a_running_pod_keeps_its_placement_when_volumes_come_to_be_found() {
  local commit=6c431dc folder=/mnt/disks/b/unnamed
  remove_berth
  install_release $commit "$("$ROOT/hack/release" $commit)"
  defer on_node 'rm -r $1' $folder
  on_node 'mkdir -m 777 $1' $folder
  local_volume unnamed $folder | create
  deployment 1 database claim=unnamed bandwidth=3M | create
  eventually 60 prints 1 count_running database

  install_chart
  eventually 30 matches '3 MB/s on /var/lib/kubelet.*No limit: +on claim e2e/unnamed.*create the pod again' explain_only_pod
  wait_event DiskNotLimited "$(query '.items[0].metadata.name' pods)"
  delete_pods --all
  eventually 60 matches $'3 MB/s on /mnt/disks/b.*Limits: +in force\n' explain_only_pod
}
