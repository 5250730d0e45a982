# shellcheck shell=bash disable=SC2016
# For tests of exclusive cores, on either node.

# exclusive_pod NAME NODE CPU [POD_ARG]...
exclusive_pod() {
  pod "$1" on="$2" cpu="$3" numa=1 @cpu-policy=exclusive "${@:4}"
}

# exclusive_cpus_of POD: as the report of its node has them.
exclusive_cpus_of() { report ".exclusive[\"$(uid_of "$1")\"].cpus" "$(node_of "$1")"; }

# Skips the rest of the test on a machine that has only one core.
needs_a_second_core() {
  [[ $(report '.numaNodes[0].resources["berth.dev/exclusive-cores"].offered') == 0 ]] || return 0
  note "this machine has no core to spare"
  exit "$SKIPPED"
}

# all_cpus NODE: as the kernel lists them.
all_cpus() { lab on "$1" cat /sys/devices/system/cpu/online; }
