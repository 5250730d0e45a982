# shellcheck shell=bash disable=SC2154
# The lab leaves the machine as it found it. Each test has a lab of its own, with none of Berth's
# programs in it.

lab() { "$repo/hack/lab" "$@"; }

# What a lab could leave behind or change.
footprint() {
  ls -d "$BERTH_LAB_DIR" /mnt/disks /opt/containerd /var/lib/{berth,kubelet,containerd,cni} \
    /var/log/{pods,containers} /run/lab 2>/dev/null || true
  losetup --list --noheadings --output BACK-FILE | grep -F "$work" || true
  pgrep --full --list-full "$work" || true
  ip -brief link | cut -d ' ' -f 1
  findmnt --raw --output TARGET
  (cd /proc/sys && grep . vm/{overcommit_memory,panic_on_oom} kernel/{hostname,panic,panic_on_oops} net/ipv4/ip_forward)
}

begin() {
  export BERTH_LAB_DIR=$work/lab BERTH_BIN=$work/no-programs
  before=$(footprint)
  defer lab down
}

# Starts `up` as a terminal would, in its own process group, and returns once it has a runtime.
start_up() {
  set -m
  # Whatever starts the tests in the background has them ignore Ctrl-C.
  env --default-signal=INT "$repo/hack/lab" up "$@" &>"$work/output" &
  up=$!
  set +m
  eventually 180 test -d "$BERTH_LAB_DIR/images"
  mapfile -t cgroups <"$BERTH_LAB_DIR/cgroups"
  [[ $(footprint) != "$before" && -d ${cgroups[0]} ]] || fail "a running lab shows no footprint"
}

# expect_up_to_end STATUS
expect_up_to_end() {
  local status=0
  wait "$up" || status=$?
  expect_equal "the status of up, which said: $(<"$work/output")" "$status" "$1"
}

expect_nothing_left() {
  expect_equal "the machine" "$(footprint)" "$before"
  expect_equal "the lab's cgroups" "$(ls -d "${cgroups[@]}" 2>/dev/null)" ""
}

test_without_root_the_lab_points_to_plan() {
  chmod 755 "$work"
  cp -r "$repo/hack" "$work"
  chmod -R a+rX "$work/hack"
  expect_error 'needs root.*kubectl-berth plan' \
    setpriv --reuid 65534 --regid 65534 --clear-groups "$work/hack/lab" up
}

test_off_debian_setup_says_what_works_there() {
  mkdir "$work/path"
  ln -s "$(type -P bash)" "$(type -P dirname)" "$work/path"
  expect_match "for the build" "$(PATH=$work/path "$repo/hack/setup" build 2>&1)" 'nothing is installed.*Dockerfile'
  expect_error 'not Debian.*need root on Debian' env PATH="$work/path" "$repo/hack/setup" lab
}

test_down_ends_running_pods_and_leaves_nothing() {
  begin
  start_up --no-chart
  expect_up_to_end 0
  expect_error 'exists' lab up
  lab exec kubectl run sleeper --image lab.local/tools:1 -- sh -c 'sleep 600; :' "$work/in-a-pod"
  eventually 60 matches in-a-pod footprint
  expect_equal "exec's input" "$(lab exec cat <<<passed)" passed
  lab down
  expect_nothing_left
  expect_error 'no lab is running' lab exec true
}

test_ctrl_c_leaves_nothing() {
  begin
  start_up --no-chart
  kill -INT -- "-$up"
  expect_up_to_end 130
  expect_nothing_left
}

test_a_failure_leaves_nothing() {
  begin
  start_up
  expect_up_to_end 1
  expect_match "the error" "$(<"$work/output")" no-programs/berth-deviceplugin
  expect_nothing_left
}

test_down_spares_a_folder_that_is_not_a_lab() {
  mkdir "$work/documents"
  BERTH_LAB_DIR=$work/documents expect_error "not a lab's folder" lab down
  test -d "$work/documents"
}

test_up_shows_the_builds_progress_while_it_builds() {
  begin
  unset BERTH_BIN
  # A stand-in for the build, which ends only once its first step has been seen.
  mkdir "$work/path"
  printf '#!/bin/sh\necho "[1/2] Building"\nuntil [ -e "%s" ]; do sleep 0.1; done\nexit 1\n' "$work/seen" >"$work/path/make"
  chmod +x "$work/path/make"
  PATH=$work/path:$PATH lab up &>"$work/output" &
  up=$!
  defer touch "$work/seen"
  eventually 30 grep -F '[1/2] Building' "$work/output"
  touch "$work/seen"
  expect_up_to_end 1
}
