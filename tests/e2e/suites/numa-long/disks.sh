# shellcheck shell=bash disable=SC2016
# Disks on cgroup v2, where the emulator holds each to a true 20 MB/s.
# shellcheck source=tests/e2e/lib/numa.sh
source "$E2E_LIB/numa.sh"

expect_calibrated_rate() {
  local rate
  rate=$(lab on numa "$(program berth-deviceplugin)" calibrate /mnt/disks/a --size 32Mi --seconds 4 |
    sed -n 's/.*disk-bandwidth: {capacity: \([0-9.]*\) MB.*/\1/p')
  note "$rate MB/s"
  expect_near "the calibrated rate" "$rate" 20 15
}
test_calibrate_finds_the_disks_rate() { measure expect_calibrated_rate; }

# expect_reader kept|lost on|off: what becomes of 85% of its bandwidth, with enforcement on or off.
expect_reader() {
  local rate verdict=kept
  rate=$(kubectl exec reader -- berth-hog --read --file /berth/disk0/f --size 16MiB --block 256KiB --seconds 8 |
    jq .bytesPerSecond)
  note "enforcement $2: of 12 MB/s reserved, the reader got $rate B/s"
  expect_match "the reader's rate" "$rate" '^[0-9]+$'
  ((rate >= 12000000 * 85 / 100)) || verdict=lost
  expect_equal "the reader's bandwidth" "$verdict" "$1"
}

test_a_reader_keeps_its_bandwidth_beside_a_flood() {
  pod reader on=numa disk=1 bandwidth=12M @disk-class=a | create
  pod flood on=numa disk=1 bandwidth=6M @disk-class=a \
    first='for n in 1 2 3 4; do berth-hog --file /berth/disk0/$n --size 16MiB --block 512KiB & done' | create
  wait_running reader flood
  measure expect_reader kept on

  use_profile unlimited numa
  eventually 30 prints "" on_numa 'cat "$1/io.max"' "$(cgroup_of flood)"
  # Or the flood is too weak to show anything.
  expect_reader lost off
}
