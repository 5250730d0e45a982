# shellcheck shell=bash disable=SC2016
# Raw block volumes, on the emulated node, where a test can make devices.
# shellcheck source=tests/e2e/lib/numa.sh
source "$E2E_LIB/numa.sh"

expect_device_writes() {
  local measured
  measured=$(kubectl exec database -- berth-hog --seconds 8 --file /dev/data --size 16MiB --block 64KiB | jq .bytesPerSecond)
  note "limited to 2000000 bytesPerSecond: $measured"
  expect_near bytesPerSecond "$measured" 2000000 15
}

# As LVM would, the test maps a part of the drive to a device of its own, with a link in /dev.
test_a_logical_volume_is_charged_and_limited_on_the_drive_of_its_class() {
  defer on_numa 'dmsetup remove --noudevsync --retry group-data; losetup -d /dev/loop7; rm -r /dev/group /run/drive'
  on_numa 'modprobe --dirname /etc/lab/kernel dm_mod
    truncate -s 64M /run/drive; losetup /dev/loop7 /run/drive
    dmsetup create --noudevsync group-data --uuid LVM-data --table "0 65536 linear /dev/loop7 2048"
    mkdir /dev/group; ln -s ../dm-0 /dev/group/data'
  local_volume logical /dev/group/data numa | jq '(.spec // empty).volumeMode = "Block"' | create
  eventually 120 prints /dev/loop7 report '.volumes.logical as $id | .disks[] | select(.id == $id).path' numa

  as_device() { jq 'del(.spec.securityContext) | .spec.containers[0] |= del(.volumeMounts) + {volumeDevices: [{name: "data", devicePath: "/dev/data"}]}'; }
  pod greedy on=numa claim=logical bandwidth=11M | as_device | create
  wait_refused greedy "disks behind the pod's volumes"
  pod database on=numa claim=logical bandwidth=2M memory=48Mi | as_device | create
  wait_running database
  eventually 60 matches $'2 MB/s on /dev/loop7.*Limits: +in force\n' berth explain database -n e2e
  measure expect_device_writes
}
