# shellcheck shell=bash disable=SC2016
# For tests of spare capacity, on either node.

# spare_pod NAME MILLICORES MEMORY [POD_ARG]...
spare_pod() {
  pod "$1" "+berth.dev/spare-cpu=$2" "+berth.dev/spare-memory=$3" "${@:4}" | best_effort
}

# batch_job NAME PODS POD_ARG...: an ordinary Job, which does not know of Berth.
batch_job() {
  pod "$1" scheduler=default-scheduler "${@:3}" | jq --argjson pods "$2" '{
    apiVersion: "batch/v1", kind: "Job", metadata: {name: .metadata.name},
    spec: {parallelism: $pods, template: {metadata: (.metadata | del(.name)), spec}}}'
}

# labelled_spare: gives the label to the pods of the Job on standard input.
labelled_spare() { jq '.spec.template.metadata.labels["berth.dev/spare"] = "true"'; }

# unrequested_cpu: the millicores of the node `local` that no pod has requested.
unrequested_cpu() {
  berth top local -o json | jq -L "$E2E_LIB" 'include "quantity";
    .nodes[0].resources.cpu | 1000 * ((.capacity | amount) - (.requested | amount)) | round'
}

# pod_cgroup_file POD CONTROLLER FILE: the path of a file of the pod's cgroup, on its node.
pod_cgroup_file() {
  local uid
  uid=$(uid_of "$1")
  lab on "$(node_of "$1")" sh -ec 'cd /sys/fs/cgroup; [ -e cgroup.controllers ] || cd "$1"
    echo "$PWD/$(find . -type d -name "*pod$2*" -prune)/$3"' sh "$2" "${uid//-/?}" "$3"
}

# caps_of POD: "IDLE QUOTA BYTES", as the kernel has them.
caps_of() {
  lab on "$(node_of "$1")" sh -c 'cat "$1"cpu.idle "$1"cpu.max "$1"cpu.cfs_quota_us "$2"memory.max "$2"memory.limit_in_bytes 2>/dev/null |
    cut -d" " -f1 | xargs' sh "$(pod_cgroup_file "$1" cpu '')" "$(pod_cgroup_file "$1" memory '')"
}

spare_evictions() { metrics_of "$(leader_pod)" | total "^berth_spare_evictions_total.*$1"; }
