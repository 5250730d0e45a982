# shellcheck shell=bash disable=SC2016
# Local volumes that no annotation names, and those that a provisioner makes.

expect_volume_writes() {
  local measured
  measured=$(kubectl exec "$1" -- berth-hog --seconds 4 --file /data/file --block 64KiB | jq .bytesPerSecond)
  note "limited to 5000000 bytesPerSecond on its volume: $measured"
  expect_near bytesPerSecond "$measured" 5000000 15
}

test_a_pods_volume_is_limited_unasked_and_keeps_its_space_from_scratch() {
  defer on_node 'rm -r /mnt/disks/b/volume /mnt/disks/b/exempt'
  on_node 'mkdir -m 777 /mnt/disks/b/volume /mnt/disks/b/exempt'
  { local_volume data /mnt/disks/b/volume | jq '(.spec.capacity // empty).storage = "3Gi"' && local_volume exempt /mnt/disks/b/exempt; } | create
  pod database claim=data bandwidth=5M | create
  pod exempt claim=exempt bandwidth=5M | jq '.metadata.annotations["berth.dev/volumes"] = ""' | create
  wait_running database exempt
  expect_equal "the disk charged" "$(placement_of database .volumeDisks)" "$(report '[disk("b").id]')"
  eventually 15 prints '5000000 max' disk_limits_of database
  measure expect_volume_writes database
  expect_match explain "$(berth explain database -n e2e)" $'5 MB/s on /mnt/disks/b.*Limits: +in force\n'
  expect_match "explain, of a pod that opts out" "$(berth explain exempt -n e2e)" 'No limit: +on claim e2e/exempt, which is on /mnt/disks/b'

  eventually 15 prints true report 'disk("b").holds["volume/data"] | amount > 3e9'
  pod spill disk=1 space=1Gi @disk-class=slow | create
  wait_refused spill disk-space
}

# provisioned_claim NAME: a claim, and a class of the same name that has a provisioner.
provisioned_claim() {
  defer on_node 'rm -r $1' "/mnt/disks/b/$1"
  local_volume "$1" "/mnt/disks/b/$1" |
    jq 'select(.kind != "PersistentVolume") | (.provisioner // empty) = "example.com/local-path"' | create
}

# provision NAME: as local-path does, waits for the scheduler's choice and makes a hostPath volume.
provision() {
  eventually 30 prints local query '.metadata.annotations["volume.kubernetes.io/selected-node"]' pvc "$1"
  local_volume "$1" "/mnt/disks/b/$1" | jq --argjson claim "$(query '.metadata | {namespace, name, uid}' pvc "$1")" '
    select(.kind == "PersistentVolume")
    | .spec |= del(.local) + {claimRef: $claim, hostPath: (.local + {type: "DirectoryOrCreate"})}' | create
}

# The profile lists the class `provisioned` under disk b, and does not know the class `unlisted`.
test_provisioned_volumes_are_limited_and_a_listed_class_is_charged_beforehand() {
  local name
  provisioned_claim provisioned
  provisioned_claim unlisted
  pod greedy claim=provisioned bandwidth=300M | create
  wait_refused greedy "disks behind the pod's volumes"
  for name in provisioned unlisted; do
    pod $name claim=$name bandwidth=5M | jq 'del(.spec.securityContext)' | create
    provision $name
    wait_running $name
    eventually 15 matches $'5 MB/s on /mnt/disks/b.*Limits: +in force\n' berth explain $name -n e2e
  done
  measure expect_volume_writes unlisted
}

test_per_slot_bandwidth_counts_against_a_quota() {
  # Each slot is charged 10 MB/s.
  use_profile tuned
  kubectl create quota bandwidth --hard requests.berth.dev/disk-bandwidth=25M >/dev/null
  eventually 20 prints 0 query '.status.used[]' quota bandwidth
  pod silent disk=1 count=2 | create
  wait_bound silent-0
  wait_bound silent-1
  pod third disk=1 | create
  wait_refused third 'over its quota of berth.dev/disk-bandwidth'
  delete_pods silent-0
  wait_bound third 20
}
