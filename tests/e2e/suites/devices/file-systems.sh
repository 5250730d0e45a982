# shellcheck shell=bash disable=SC2016
# Project quotas and btrfs, on the emulated node, whose kernel has both.
# shellcheck source=tests/e2e/lib/numa.sh
source "$E2E_LIB/numa.sh"

# make_disk MODULES SCRIPT: the script makes a file system on the devices $1 and $2, and mounts it at $3.
make_disk() {
  defer eventually 60 prints "" report 'disk("made-1") | select(.healthy).id' numa
  defer on_numa 'umount --lazy /mnt/disks/made-1; rmdir /mnt/disks/made-1; losetup -d /dev/loop{5,6}; rm /run/drive?'
  on_numa 'modprobe --dirname /etc/lab/kernel --all $1
    for n in 5 6; do truncate -s 320M /run/drive$n; losetup /dev/loop$n /run/drive$n; done
    mkdir /mnt/disks/made-1' "$1"
  on_numa "$2" /dev/loop5 /dev/loop6 /mnt/disks/made-1
  eventually 120 prints true report 'disk("made-1").healthy' numa
}

condition() { report ".conditions[]? | select(.type == \"$1\").message" numa; }
in_pod() { kubectl exec "$1" -- sh -ec "cd /berth/disk0; $2"; }
is_full='Disk quota exceeded|No space left'

expect_quotas_to_hold() {
  expect_equal "the condition" "$(condition ScratchQuota)" ""
  pod capped count=2 on=numa disk=1 space=8Mi memory=48Mi @disk-class=made | create
  wait_running capped-0 capped-1

  expect_error "$is_full" in_pod capped-0 'dd if=/dev/zero of=big bs=64k count=400 conv=fsync'
  expect_near "the bytes that were let in" "$(in_pod capped-0 'stat -c %s big')" $((8 << 20)) 3
  in_pod capped-1 'dd if=/dev/zero of=own bs=64k count=100 conv=fsync 2>/dev/null'
  # The write error is all that happens: two measurements later, nobody has been evicted.
  throughout 12 prints 2 count_running capped

  expect_error "$is_full" in_pod capped-0 'rm big; seq 20000 | xargs touch 2>&1 | head -n 1 >&2; false'
  note "files that were let in: $(in_pod capped-0 'ls | wc -l')"
  in_pod capped-1 'touch another'

  # It gets a sixteenth of the disk, which has 16 slots.
  pod silent on=numa disk=1 memory=48Mi @disk-class=made | create
  wait_running silent
  expect_error "$is_full" in_pod silent 'dd if=/dev/zero of=big bs=64k count=400 conv=fsync'

  delete_pods capped-0 capped-1 silent
  eventually 120 prints "" on_numa 'ls /mnt/disks/made-1/berth-scratch'
  expect_equal "Berth's project ids" \
    "$(on_numa 'xfs_quota -x -f -c "report -p -N -n" /mnt/disks/made-1' | awk '/^#[0-9]{10}/ && $4 > 0')" ""
}

test_xfs_caps_a_scratch_folder_and_spares_its_neighbour() {
  make_disk xfs 'mkfs.xfs -q $1; mount -o prjquota $1 $3'
  expect_quotas_to_hold
}

test_quotas_neither_wait_for_a_frozen_disk_nor_take_folders_from_a_project() {
  make_disk xfs 'mkfs.xfs -q $1; mount -o prjquota $1 $3'
  on_numa 'xfs_quota -x -c "project -s -p $1 7" "$1" >/dev/null; fsfreeze --freeze "$1"' /mnt/disks/made-1
  defer on_numa 'fsfreeze --unfreeze /mnt/disks/made-1'
  # Only a check that ends while the disk is frozen can find the project.
  eventually 90 matches 'they are in project 7' condition ScratchQuota
}

test_ext4_caps_a_scratch_folder_and_spares_its_neighbour() {
  make_disk quota_v2 'mkfs.ext4 -q -b 4096 -O project,quota $1; mount -o prjquota $1 $3'
  expect_quotas_to_hold
}

test_a_btrfs_on_two_devices_is_one_disk_and_says_what_it_cannot_do() {
  local cgroup
  make_disk btrfs 'mkfs.btrfs -q $1 $2; mount $1 $3; btrfs subvolume create $3/made-1 >/dev/null; umount $3
    mount -o subvol=made-1 $1 $3'
  expect_equal "its devices" "$(report 'disk("made-1").device' numa)" loop5+loop6
  expect_match "its limits" "$(condition DiskLimits)" 'made-1 is a btrfs on 2 devices'
  expect_match "its quota" "$(condition ScratchQuota)" 'made-1 are measured and not capped: it needs XFS'

  pod limited on=numa disk=1 bandwidth=2M space=8Mi memory=48Mi @disk-class=made | create
  wait_running limited
  cgroup=$(cgroup_of limited)
  expect_equal "the devices with its limit" "$(on_numa 'grep wbps=2000000 "$1/io.max" | cut -d " " -f 1 | sort | xargs' "$cgroup")" "7:5 7:6"
}
