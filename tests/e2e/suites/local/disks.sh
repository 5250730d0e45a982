# shellcheck shell=bash disable=SC2016
# Real block devices: limits, space, health and local volumes.

# expect_writes POD FIGURE LIMIT BLOCK
expect_writes() {
  local measured
  measured=$(kubectl exec "$1" -- berth-hog --seconds 5 --file /berth/disk0/file --block "$4" | jq ".$2")
  note "limited to $3 $2: $measured"
  expect_near "$2" "$measured" "$3" 15
}

test_a_pod_writes_at_its_limit() {
  pod bytes disk=1 bandwidth=5M @disk-class=fast | create
  pod operations disk=1 iops=200 @disk-class=slow | create
  pod diskless bandwidth=3M | create
  wait_running bytes operations diskless
  # On cgroup v1 the limit follows the container's start by one reconcile at most.
  eventually 15 prints '5000000 max' disk_limits_of bytes
  eventually 15 prints 'max 200' disk_limits_of operations
  eventually 15 prints '3000000 max' disk_limits_of diskless
  measure expect_writes bytes bytesPerSecond 5000000 64KiB
  measure expect_writes operations iops 200 4KiB
}

test_burst_overcommit_per_slot_and_scratch_off() {
  # Disk a: 100 MB/s, overcommit 2, burst 1.5, 10 MB/s a slot. Disk b: no scratch.
  use_profile tuned
  pod asks disk=1 bandwidth=185M | create
  pod silent disk=1 | create
  wait_running asks silent
  eventually 15 prints '277500000 max' disk_limits_of asks
  eventually 15 prints '15000000 max' disk_limits_of silent
  pod third disk=1 | create
  wait_refused third disk-bandwidth
}

test_a_pod_that_outgrows_its_space_is_evicted() {
  local write='dd if=/dev/zero of=/berth/disk0/file bs=1M 2>/dev/null count='
  pod greedy disk=1 space=10Mi @disk-class=fast first="${write}30" | create
  pod neighbour disk=1 space=50Mi @disk-class=fast first="${write}30" | create
  pod huge disk=1 space=5Gi | create
  wait_refused huge disk-space
  eventually 60 matches . events_of ScratchEvicted greedy
  note "$(events_of ScratchEvicted greedy)"
  kubectl wait --for=delete --timeout=30s pod/greedy >/dev/null
  eventually 20 prints "/mnt/disks/a/berth-scratch/pod-$(uid_of neighbour)" scratch_folders
  expect_equal "the neighbour" "$(count_running neighbour)" 1
}

test_a_cordoned_disk_takes_no_new_pods() {
  pod resident disk=1 @disk-class=fast | create
  wait_running resident
  defer kubectl annotate node local berth.dev/cordoned-disks-
  kubectl annotate node local berth.dev/cordoned-disks=/mnt/disks/a >/dev/null
  pod picky disk=1 @disk-class=fast | create
  wait_refused picky cordon
  pod easy disk=1 | create
  wait_bound easy
  expect_equal "the other pod's disk" "$(placement_of easy '.disks[0]')" "$(report 'disk("b").id')"
  expect_equal "the resident" "$(count_running resident)" 1
  kubectl annotate node local berth.dev/cordoned-disks- >/dev/null
  wait_bound picky 10
}

spare_is() { prints "$1" report '[disk("spare-1").healthy] == [true]'; }

test_a_disk_is_added_breaks_is_mended_and_goes() {
  local spare=/mnt/disks/spare-1 image=/run/lab/spare.img
  defer on_node 'umount -l $1 || true; rm -r $1 $2' $spare $image
  on_node 'mkfs.ext4 -q -m 0 $2 64M; mkdir $1; mount -o loop $2 $1' $spare $image
  eventually 20 spare_is true

  on_node 'mount -o remount,ro $1' $spare
  eventually 20 matches read-only report 'disk("spare-1").reason'
  wait_event DiskUnhealthy local
  pod job disk=1 @disk-class=spare run='echo data >/berth/disk0/file' | create
  wait_refused job unhealthy
  on_node 'mount -o remount,rw $1' $spare
  output_of job
  wait_event DiskRecovered local
  delete_pods job

  on_node 'cat /dev/zero >$1/filler 2>/dev/null || true' $spare
  eventually 20 spare_is false
  on_node 'rm $1/filler' $spare
  eventually 20 spare_is true

  pod resident disk=1 @disk-class=spare restart=Always first='echo start >>/berth/disk0/log' | create
  wait_running resident
  on_node 'umount -l $1' $spare
  eventually 20 spare_is false
  kubectl exec resident -- kill 1 || true
  eventually 30 matches 'scratch disk .* not mounted' events_of Failed resident
  pod late disk=1 @disk-class=spare | create
  wait_refused late .
  # Nothing was written under the bare mount point.
  prints "" on_node 'ls -A $1' $spare
}

test_a_local_volume_is_charged_to_its_disk() {
  defer on_node 'rmdir /mnt/disks/b/volume /run/lab/volume'
  on_node 'mkdir -m 777 /mnt/disks/b/volume /run/lab/volume'
  { local_volume data /mnt/disks/b/volume && local_volume in-memory /run/lab/volume; } | create
  pod database claim=data @volumes=data bandwidth=150M iops=500 | create
  pod lost claim=in-memory @volumes=data bandwidth=1M | create
  wait_running database
  expect_equal "the disk charged" "$(placement_of database .volumeDisks)" "$(report '[disk("b").id]')"
  eventually 15 prints '150000000 500' disk_limits_of database

  pod rival disk=1 bandwidth=100M @disk-class=slow | create
  wait_refused rival disk-bandwidth
  wait_refused lost volume
}

test_a_volume_that_matches_only_after_the_node_is_relabelled_is_seen() {
  defer on_node 'rmdir /mnt/disks/b/racked /mnt/disks/b/marker'
  on_node 'mkdir -m 777 /mnt/disks/b/racked /mnt/disks/b/marker'
  local_volume racked /mnt/disks/b/racked one |
    jq '(.. | objects | select(.key == "kubernetes.io/hostname").key) = "e2e/rack"' | create
  # Once the plugin reports a later volume, it has seen the first one and passed over it.
  local_volume marker /mnt/disks/b/marker | create
  eventually 20 prints '["marker"]' report '.volumes // {} | keys'

  defer kubectl label node local e2e/rack-
  kubectl label node local e2e/rack=one >/dev/null
  eventually 20 prints true report '.volumes.racked == disk("b").id'
  pod database claim=racked @volumes=data bandwidth=5M | create
  wait_running database
  eventually 15 prints '5000000 max' disk_limits_of database
}
