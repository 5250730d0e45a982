# shellcheck shell=bash disable=SC2016
# Scratch disks that are full, out of inodes, frozen or oddly named.

# start_innocents: three pods that hold 4 KiB each on the spare disk.
start_innocents() {
  pod innocent count=3 disk=1 @disk-class=spare first='head -c 4096 /dev/zero >/berth/disk0/file' | create
  wait_running innocent-{0,1,2}
}

# Evicting the innocent pods would free next to nothing. The plugin measures the disk every 3 s.
expect_a_full_disk_and_no_eviction() {
  eventually 30 prints false report 'disk("spare-1").healthy'
  throughout 8 prints 3 count_running innocent
  prints 0 report '.overruns | length'
}

test_a_disk_filled_from_outside_kubernetes_evicts_no_pod() {
  add_spare_disk 64M
  start_innocents
  expect_error 'No space left' on_node 'cat /dev/zero >/mnt/disks/spare-1/filler'
  expect_a_full_disk_and_no_eviction
}

test_a_disk_filled_by_a_deleted_open_file_evicts_no_innocent_pod() {
  add_spare_disk 64M
  start_innocents
  pod guilty disk=1 @disk-class=spare first='exec 3>/berth/disk0/file; rm /berth/disk0/file; cat /dev/zero >&3 || true' | create
  expect_a_full_disk_and_no_eviction
}

test_a_disk_filled_past_the_end_of_a_file_evicts_the_guilty_pod_only() {
  add_spare_disk 64M
  start_innocents
  # It ignores SIGTERM, so the disk stays full for long enough to be reported.
  pod guilty disk=1 @disk-class=spare run='touch /berth/disk0/file; /usr/bin/fallocate -n -l 64M /berth/disk0/file || sleep 3600' |
    jq '.spec.terminationGracePeriodSeconds = 6' | create
  eventually 30 prints false report 'disk("spare-1").healthy'
  wait_evicted guilty 30
  prints 3 count_running innocent
  eventually 60 prints true report 'disk("spare-1").healthy'
  prints 3 count_running innocent
}

test_a_pod_that_uses_up_the_inodes_is_evicted() {
  add_spare_disk 64M -N 512
  pod neighbour disk=1 @disk-class=spare first='echo kept >/berth/disk0/file' | create
  wait_running neighbour
  pod guilty disk=1 @disk-class=spare first='cd /berth/disk0; seq 1000 | xargs touch 2>/dev/null || true' | create
  wait_evicted guilty 40
  matches inode events_of ScratchEvicted guilty
  eventually 40 kubectl exec neighbour -- sh -c 'cd /berth/disk0; seq 100 | xargs touch'
  prints 1 count_running neighbour
  prints kept kubectl exec neighbour -- cat /berth/disk0/file
}

# The seconds for which the plugin has held up the kubelet's admission of pods, which is serial.
admission_seconds() {
  metrics_of "$(plugin_pod)" | total '^berth_plugin_call_seconds_sum.*"(Allocate|GetPreferredAllocation)"'
}

# folders_in CONTAINER: its BERTH_DISKS, and the device number of each of those folders.
folders_in() { kubectl exec waiting -c "$1" -- sh -ec 'echo $BERTH_DISKS $(stat -c %d /berth/disk0 /berth/disk1)'; }

test_a_pod_on_a_frozen_disk_waits_for_all_its_folders_and_delays_no_other() {
  local before delay paths expected
  before=$(admission_seconds)
  # The kubelet is held, so that the disk freezes between the pod's binding and its admission.
  defer lab thaw kubelet
  lab freeze kubelet
  pod waiting disk=2 | jq '.spec.containers += [.spec.containers[0] | .name = "second"]' | create
  wait_bound waiting
  pod unrelated disk=1 @disk-class=slow | create
  wait_bound unrelated
  # The runner deletes pods before it runs what was deferred, and they cannot go from a frozen disk.
  (
    trap "on_node 'fsfreeze --unfreeze /mnt/disks/a'" EXIT
    on_node 'fsfreeze --freeze /mnt/disks/a'
    lab thaw kubelet
    wait_running unrelated
    delay=$(jq -n "$(admission_seconds) - $before")
    note "admission was held up for $delay s"
    prints true jq -n "$delay <= 3"
    eventually 30 matches . warnings_of ScratchUnavailable waiting
    throughout 2 prints '["waiting","waiting"]' query '[.status.containerStatuses[].state | keys[]]' pod waiting
  )

  wait_running waiting
  mapfile -t paths < <(report "$(placement_of waiting .disks)[] as \$id | .disks[] | select(.id == \$id).path")
  expected=$(on_node 'echo /berth/disk0,/berth/disk1 $(stat -c %d "$@")' "${paths[@]}")
  prints "$expected" folders_in main
  prints "$expected" folders_in second
  eventually 30 prints true report 'disk("a").healthy'
}

test_a_mount_point_that_is_not_utf8_is_not_offered() {
  mount_disk $'/mnt/disks/spare-\xff' 64M
  eventually 20 matches NotUtf8 report '.conditions[]? | select(.type == "Disks").reason'
  prints 0 report '[.disks[] | select(.class == "spare")] | length'
  pod picky disk=1 @disk-class=spare | create
  pod easy disk=2 run='touch /berth/disk0/file /berth/disk1/file' | create
  wait_refused picky class
  output_of easy
}
