# shellcheck shell=bash disable=SC2016
# Exclusive cores on this machine's own CPUs. The suite `cores` has the slower tests.
# shellcheck source=tests/e2e/lib/exclusive.sh
source "$E2E_LIB/exclusive.sh"

test_other_pods_leave_an_exclusive_core_and_get_it_back() {
  local all cpus
  use_profile real
  needs_a_second_core
  record_history
  record_cpusets local
  pod early scheduler=default-scheduler | create
  wait_running early
  all=$(cpus_of early)
  exclusive_pod owner local 200m first='echo "$BERTH_CPUS"' | create
  wait_running owner
  cpus=$(cpus_of owner)
  prints "$cpus" kubectl logs owner
  eventually 10 prints "$cpus" exclusive_cpus_of owner
  matches "exclusive: CPUs $cpus.* for e2e/owner" berth top local
  { pod late numa=1 && pod guaranteed +cpu=10m +memory=16Mi && pod least | best_effort; } | create
  wait_running late guaranteed least
  prints "" cpuset_violations
  delete_pods owner
  eventually 10 prints "$all" cpus_of early
  eventually 10 prints "$all" cpus_of least
}
