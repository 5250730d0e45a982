# shellcheck shell=bash disable=SC2016,SC2154
# manifests/examples/database.yaml, with real PostgreSQL.
# shellcheck source=tests/e2e/lib/workloads.sh
source "$E2E_LIB/workloads.sh"

transactions() { in_database psql -Atc 'SELECT count(*) FROM pgbench_history'; }

expect_pinned_and_limited() {
  expect_equal "PostgreSQL's CPUs" "$(cpus_of database-0)" 0
  expect_equal "its disk_limits" "$(disk_limits_of database-0)" "100000000 2000"
  expect_equal "the disk charged" "$(placement_of database-0 '.volumeDisks[]')" "$(report 'disk("a").id')"
}

test_postgresql_completes_pgbench_and_comes_back_on_its_node() {
  local result first
  start_database local
  expect_pinned_and_limited

  in_database pgbench --initialize --scale 5 --quiet
  result=$(in_database pgbench --client 4 --transactions 2500)
  expect_match pgbench "$result" 'actually processed: 10000/10000'
  note "$(in_database postgres --version), $(grep ^tps <<<"$result")"

  # It comes back also when outside load has closed its node to other pods.
  use_profile load
  lab on local sh -c 'echo $$ >/run/hog.pid; exec "$@"' sh "$(program berth-hog)" --cpu "$(nproc)" &>/dev/null &
  defer on_node 'kill "$(cat /run/hog.pid)"'
  eventually 40 prints true report '.resources.cpu | (.external | amount) > (.physical | amount) - 1'
  pod ordinary cpu=100m | create
  wait_refused ordinary 'outside Kubernetes'
  first=$(uid_of database-0)
  delete_pods database-0
  eventually 60 matches "^true$" query ".metadata.uid != \"$first\"" pod database-0
  wait_running database-0
  expect_equal "its node" "$(node_of database-0)" local
  expect_pinned_and_limited
  expect_equal "transactions kept" "$(transactions)" 10000
}

test_postgresql_that_sets_only_resources_is_limited_on_its_volumes_disk() {
  local from start rate
  defer kubectl label namespace e2e berth.dev/managed-
  kubectl label namespace e2e berth.dev/managed=true
  start_database local '/^      annotations:/,/numa-count/d; /schedulerName\|priorityClassName/d; s/bandwidth: 100M/bandwidth: 5M/'
  expect_equal "what Berth has of it" "$(query '[.spec.schedulerName, (.metadata.annotations | keys[])]' pod database-0)" \
    '["berth","berth.dev/placement"]'
  eventually 15 matches $'5 MB/s and 2000 IOPS on /mnt/disks/a.*Limits: +in force\n' berth explain database-0 -n e2e

  # Every byte of the log is flushed by the process that waits for it, which cgroup v1 limits too.
  from=$(in_database psql -Atc 'SELECT pg_current_wal_flush_lsn()') start=$(now_ms)
  in_database pgbench --initialize --scale 4 --quiet
  rate=$(in_database psql -Atc "SELECT round((pg_current_wal_flush_lsn() - '$from') * 1000 / $(($(now_ms) - start)))")
  note "limited to 5 MB/s, it flushed $rate B/s of its log"
  ((rate > 1000000 && rate < 5500000)) || fail "its log was flushed at $rate B/s"
}
