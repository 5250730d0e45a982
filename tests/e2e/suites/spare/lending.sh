# shellcheck shell=bash disable=SC2016
# Lending and taking back on the node `local`. The suite `spare-long` lets a service's memory grow.
# shellcheck source=tests/e2e/lib/spare.sh
source "$E2E_LIB/spare.sh"
# shellcheck source=tests/e2e/lib/prometheus.sh
source "$E2E_LIB/prometheus.sh"

pod_of() { query '.items[0].metadata.name' pods -l "app=$1"; }

test_a_labelled_job_runs_on_what_a_service_leaves_idle() {
  local job
  start_prometheus
  pod service cpu="$(unrequested_cpu)m" | create
  wait_running service
  kubectl create quota spare --hard requests.berth.dev/spare-cpu=1k >/dev/null
  {
    batch_job plain 1 cpu=250m memory=32Mi
    batch_job lent 1 cpu=250m memory=32Mi | labelled_spare
    pod mixed +berth.dev/spare-cpu=100 +berth.dev/spare-memory=16Mi cpu=0
    spare_pod huge 10 "$(query '.status.allocatable["berth.dev/spare-memory"]' node local)"
  } | create
  eventually 60 prints 1 count_running lent
  job=$(pod_of lent)
  wait_refused "$(pod_of plain)" 'Insufficient cpu'
  wait_refused mixed 'asks for spare resources and for memory too'
  wait_refused huge berth.dev/spare-memory
  matches 'ordinary pods take .* and 32 MiB is lent.*A spare pod preempts nothing' berth explain huge -n e2e

  prints "1 250000 $((32 << 20))" caps_of "$job"
  prints 1000 kubectl exec "$job" -- cat /proc/1/oom_score_adj
  prints 360 query '.status.used[]' quota spare
  matches 'Spare pod: .*at most 0.25 cpu and 32 MiB of memory; in force' berth explain "$job" -n e2e
  matches 'lent: 0.25 cpu and 32 MiB to 1 spare pod' berth top local
  prints 0.25 total '^berth_pool_requested.*spare-cpu.*"node"|^berth_pool_requested.*"node".*spare-cpu' < <(metrics_of "$(plugin_pod)")
  expect_data "$(dashboard_queries | grep berth.dev/spare-)"

  # A node that stops lending keeps the capacity that its spare pods hold, and then loses it.
  use_profile keeping
  eventually 10 prints 250 allocatable berth.dev/spare-cpu
  prints "1 250000 $((32 << 20))" caps_of "$job"
  sweep
  eventually 10 prints '[]' query '.status.capacity | keys | map(select(test("spare")))' node local
}

test_an_ordinary_pod_is_bound_as_if_no_spare_pod_were_there() {
  { priority_class high 1000 && priority_class humble -1000 Never; } | create
  {
    spare_pod slot 200 64Mi disk=1 priority=high
    spare_pod bandwidth 200 64Mi disk=1 bandwidth=15M priority=high
  } | create
  wait_running slot bandwidth
  pod all-cpu cpu="$(($(unrequested_cpu) - 100))m" numa=1 | create
  wait_running all-cpu
  prints "" query '.items[].metadata | select(.deletionTimestamp).name' pods

  pod humble disk=1 bandwidth=10M priority=humble | create
  wait_running humble
  matches 'an ordinary pod, against this spare one' events_of Preempted bandwidth
  prints Running phase_of slot
  pod stock disk=1 scheduler=default-scheduler priority=humble | create
  wait_running stock
  wait_event Preempted slot

  # Whatever its priority, a spare pod preempts nothing.
  spare_pod pushy 10 16Mi disk=1 priority=high | create
  wait_refused pushy berth.dev/disk
  throughout 2 prints "" query '.items[].metadata | select(.deletionTimestamp).name' pods
}

test_a_spare_pod_that_floods_a_reserved_disk_is_evicted() {
  spare_pod writer 300 64Mi disk=1 run='exec berth-hog --file /berth/disk0/f --rate 15MB' | create
  wait_running writer
  pod database disk=1 bandwidth=15M | create
  wait_running database
  eventually 30 matches 'too little for the 15 MB/s that ordinary pods reserved' events_of SpareEvicted writer
  prints "" events_of ReservationBroken database
}

test_a_starved_spare_pod_is_evicted() {
  local before
  before=$(spare_evictions cpu)
  spare_pod batch 800 16Mi run='exec berth-hog --cpu 1' | create
  wait_running batch
  pod busy cpu=1 run="exec berth-hog --cpu $((2 * $(nproc)))" | create
  eventually 60 matches 'less than a tenth of its 0.8 cpu' events_of SpareEvicted batch
  prints $((before + 1)) spare_evictions cpu
  eventually 10 matches 'evicted since the plugin started: .*1 for cpu' berth top local
}
