# shellcheck shell=bash disable=SC2016
# Disks on cgroup v2, where the emulator holds each to a true 20 MB/s.
# shellcheck source=tests/e2e/lib/numa.sh
source "$E2E_LIB/numa.sh"

bandwidth_of() { report "disk(\"$1\").resources[\"berth.dev/disk-bandwidth\"].$2 | amount" numa; }
is_near() { expect_near "${*:3}" "$("${@:3}")" "$1" "$2"; }

# write_rate DISK SECONDS: what reaches the device, by the kernel's own count.
write_rate() {
  on_numa 'source=$(findmnt -no SOURCE "/mnt/disks/$1")
    sample() { read -ra fields <"/sys/block/${source##*/}/stat"; echo "${fields[6]} ${EPOCHREALTIME/./}"; }
    read -r sectors start < <(sample)
    sleep "$2"
    read -r later end < <(sample)
    echo $(((later - sectors) * 512000000 / (end - start)))' "$@"
}

# Writes through the page cache as fast as the disk takes it, a few megabytes at a time.
buffered_writer='trap exit TERM; while :; do dd if=/dev/zero of=/berth/disk0/f bs=1M count=16 conv=notrunc,fsync 2>&-; done & wait'

expect_limited_writes() {
  local rate
  rate=$(write_rate a 10)
  note "a pod limited to 4 MB/s: $rate B/s"
  expect_near "the pod's rate" "$rate" 4000000 20
}

test_buffered_writes_are_limited_in_a_pod_and_are_outside_load_elsewhere() {
  use_profile load numa
  pod writer on=numa disk=1 bandwidth=4M @disk-class=a memory=64Mi run="$buffered_writer" | create
  defer on_numa 'systemctl stop writer; rm /mnt/disks/b/outside'
  # With so little dirty memory allowed, write-back keeps pace with the writer.
  defer on_numa 'echo 10 >/proc/sys/vm/dirty_background_ratio'
  on_numa 'echo 2000000 >/proc/sys/vm/dirty_background_bytes
    systemd-run --quiet --collect --unit writer -p DefaultDependencies=no -p StandardOutput=null \
      "$1" --buffered --file /mnt/disks/b/outside --size 1GiB --rate 10MB --seconds 300' "$(program berth-hog)"
  wait_running writer

  measure expect_limited_writes
  eventually 60 is_near 10000000 25 bandwidth_of b external
  note "outside load of 10 MB/s: reported as $(bandwidth_of b external) B/s; beside the pod, $(bandwidth_of a external)"
  (($(bandwidth_of a external) < 1000000)) || fail "the pod's write-back counts as outside load"
  pod late on=numa disk=1 bandwidth=14M @disk-class=b | create
  wait_refused late disk-bandwidth
}
