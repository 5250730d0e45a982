# shellcheck shell=bash disable=SC2016
# Disks that a test adds to the node `local`.

# mount_disk FOLDER SIZE [MKFS OPTION]...: mounts a new ext4 disk until the test ends.
mount_disk() {
  local image=/run/lab/system/test-disk.img
  # The next test must not find this disk in the report.
  defer eventually 30 prints 0 report '[.disks[] | select(.class == "spare")] | length'
  defer on_node 'umount -l "$1" || true; rm -r "$1" $2' "$1" $image
  on_node 'folder=$1 image=$2 size=$3; shift 3
    mkfs.ext4 -q -m 0 "$@" $image $size >/dev/null; mkdir "$folder"; mount -o loop $image "$folder"' "$1" $image "${@:2}"
}

# add_spare_disk SIZE [MKFS OPTION]...: mounts /mnt/disks/spare-1, whose class is "spare", and waits
# until it takes pods.
add_spare_disk() {
  mount_disk /mnt/disks/spare-1 "$@"
  defer eventually 300 prints "" scratch_folders
  eventually 20 prints true report 'disk("spare-1").healthy'
}

# wait_evicted POD [SECONDS]: waits until Berth has evicted it over its scratch folder.
wait_evicted() { eventually "${2:-60}" matches . events_of ScratchEvicted "$1"; }
