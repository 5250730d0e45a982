# shellcheck shell=bash disable=SC2016
# A cluster so large that the scheduler passes Berth only a sample of its nodes.

# add_crowd COUNT [JQ]: fake Nodes called fake-crowd-0 and up, in the zone `large`, as the filter
# changes them; it can use $i. They have no reports, so the scheduler passes them for a pod that wants
# a NUMA node, and Berth refuses them.
add_crowd() {
  defer remove_crowd
  # `sweep` would delete them one at a time.
  fake_node template | jq -c --argjson count "$1" 'range($count) as $i
    | .metadata.name = "fake-crowd-\($i)"
    | .metadata.labels |= del(.["e2e/owned"]) + {"e2e/crowd": "true", "topology.kubernetes.io/zone": "large"}
    | .metadata.labels["kubernetes.io/hostname"] = .metadata.name | '"${2:-.}" | create_many
}

remove_crowd() { kubectl delete --raw '/api/v1/nodes?labelSelector=e2e%2Fcrowd' >/dev/null; }

nominations() { metrics_of "$(leader_pod)" | total '^berth_nominations_total'; }
