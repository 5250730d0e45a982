# shellcheck shell=bash
# What the kernel of the node `local` enforces, read from its cgroup files on v1 or v2.

# disk_limits UID...: a line "UID BYTES IOPS" for each pod, with its write limits or "max".
disk_limits() {
  # shellcheck disable=SC2016
  on_node '
    cd /sys/fs/cgroup
    [ -e cgroup.controllers ] || cd blkio
    for uid; do
      pod=$(find . -type d -name "pod$uid")
      if [ -e cgroup.controllers ]; then
        bytes=$(sed -n "s/.*wbps=\([0-9][0-9]*\).*/\1/p" "$pod/io.max")
        iops=$(sed -n "s/.*wiops=\([0-9][0-9]*\).*/\1/p" "$pod/io.max")
      else
        bytes=$(cat "$pod"/*/blkio.throttle.write_bps_device | cut -d" " -f2 | sort -u)
        iops=$(cat "$pod"/*/blkio.throttle.write_iops_device | cut -d" " -f2 | sort -u)
      fi
      echo $uid ${bytes:-max} ${iops:-max}
    done' "$@"
}

# disk_limits_of POD: "BYTES IOPS"
disk_limits_of() { disk_limits "$(uid_of "$1")" | cut -d' ' -f2-; }

# cpus_of POD: where its first process may run.
cpus_of() { kubectl exec "$1" -- sed -n 's/^Cpus_allowed_list:.//p' /proc/1/status; }

# scratch_folders: every pod's folder on the node's disks.
scratch_folders() { on_node 'find /mnt/disks /var/lib/berth -maxdepth 3 -path "*/berth-scratch/pod-*"'; }

# lift_pin_and_limit POD: rewrites its cgroups, as another agent on the node might.
lift_pin_and_limit() {
  # shellcheck disable=SC2016
  on_node '
    cd /sys/fs/cgroup
    for pod in $(find . -type d -name "pod$1"); do
      if [ -e "$pod/io.max" ]; then
        echo "$(cut -d" " -f1 "$pod/io.max") wbps=max" >"$pod/io.max"
        echo >"$pod/cpuset.cpus"
      elif [ -e "$pod/cpuset.cpus" ]; then
        cat "$pod/../cpuset.cpus" >"$pod/cpuset.cpus"
        # The kernel refuses these if the plugin has repaired the parent already.
        for file in "$pod"/*/cpuset.cpus; do cat "$pod/../cpuset.cpus" >"$file" || true; done
      fi
      for file in "$pod"/*/blkio.throttle.write_bps_device; do
        [ ! -e "$file" ] || sed "s/ .*/ 0/" "$file" | while read -r line; do echo "$line" >"$file"; done
      done
    done' "$(uid_of "$1")"
}
