# shellcheck shell=bash disable=SC2154
# The namespaces that hold the lab. Killing their first process ends everything inside.

# Sets $init to the lab's first process. It is known by its command line, since a stored process id
# may be another program's after a reboot.
find_init() {
  local holder arguments
  [[ -s $lab/holder ]] && holder=$(<"$lab/holder") || return 1
  init=$(pgrep --parent "$holder") && mapfile -d '' arguments <"/proc/$init/cmdline" || return 1
  [[ ${arguments[0]:-} == bash && ${arguments[-1]} == "$lab" ]]
}

require_init() { find_init || die "the lab has stopped: run 'hack/lab down', then 'hack/lab up'"; }

start_sandbox() {
  local status
  (exec_in_new_cgroups setsid unshare --net --mount --pid --uts --ipc --cgroup --fork \
    --mount-proc --kill-child bash -c 'while :; do sleep infinity & wait; done' "$lab") \
    </dev/null &>"$lab/sandbox.log" &
  echo $! >"$lab/holder"
  disown
  attempt wait_until 10 find_init
  ((status == 0)) || die "cannot make the lab's namespaces: $(<"$lab/sandbox.log")"
  require_init
  ! has_cgroup_v2 || delegate_controllers "$init"
  inside "$repo/hack/lib/lab/prepare-sandbox"
}

disks_are_detached() {
  local files
  files=$(losetup --list --noheadings --output BACK-FILE)
  [[ $files != *"$lab/"* ]]
}

stop_sandbox() {
  local status
  ! find_init || kill -KILL "$init"
  attempt wait_until 60 remove_cgroups
  ((status == 0)) || die "cannot remove the cgroups listed in $lab/cgroups"
  attempt wait_until 60 disks_are_detached
  ((status == 0)) || die "a loop device still holds a disk in $lab"
}

# inside COMMAND... runs in all of the lab's namespaces and its cgroups.
inside() (
  require_init
  join_cgroups
  exec nsenter --target "$init" --net --mount --pid --uts --ipc --cgroup \
    env "BERTH_LAB_DIR=$lab" "$@"
)

# on_network [exec] COMMAND... joins only the lab's network: files and processes stay the caller's.
on_network() {
  require_init
  if [[ $1 == exec ]]; then
    exec nsenter --target "$init" --net -- "${@:2}"
  fi
  nsenter --target "$init" --net -- "$@"
}

# make_disk NAME SIZE [MKFS OPTION]... makes a sparse ext4 image in the lab's folder.
make_disk() {
  inside mkfs.ext4 -q -m 0 -E lazy_itable_init,lazy_journal_init "${@:3}" "$lab/$1.img" "$2" \
    >/dev/null
}
