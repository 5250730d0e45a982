# shellcheck shell=bash disable=SC2016
# manifests/examples/database.yaml, with real PostgreSQL, on a node that loses power.
# shellcheck source=tests/e2e/lib/numa.sh
source "$E2E_LIB/numa.sh"
# shellcheck source=tests/e2e/lib/workloads.sh
source "$E2E_LIB/workloads.sh"

# expect_pinned_and_limited NUMA_NODE
expect_pinned_and_limited() {
  eventually 60 prints "$((2 * $1))-$((2 * $1 + 1))" cpus_of database-0
  eventually 60 matches 'wbps=15000000 riops=2000' on_numa 'cat "$1/io.max"' "$(cgroup_of database-0)"
}

test_postgresql_comes_through_a_reboot_as_the_same_pod() {
  local uid numa_node start
  start_database numa 's/100M/15M/; s/periodSeconds: 5/&\n            timeoutSeconds: 10/'
  uid=$(uid_of database-0)
  numa_node=$(placement_of database-0 '.numaNodes[0]')
  expect_pinned_and_limited "$numa_node"
  in_database psql -qc "CREATE TABLE kept AS SELECT 'before the reboot' AS text"

  start=$SECONDS
  lab reboot numa
  eventually 400 matches '^[1-9]' query '.status.containerStatuses[0] | select(.ready).restartCount' pod database-0
  eventually 60 prints 'before the reboot' in_database psql -Atc 'SELECT text FROM kept'
  note "answering again after $((SECONDS - start)) s"
  expect_equal "the pod" "$(uid_of database-0)" "$uid"
  expect_pinned_and_limited "$numa_node"
}
