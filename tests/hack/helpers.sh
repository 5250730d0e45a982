# shellcheck shell=bash disable=SC2016,SC2154
# The helpers that tests and scripts wait and assert with. One that hid a failure would make every
# test that uses it worthless, so these tests do not rely on them for their own verdicts.

# run_script TEXT: runs it in a new shell that has the helpers, and sets $result and $said.
run_script() {
  result=0
  said=$(work=$work bash -euo pipefail -O inherit_errexit -c '
    source "$1/hack/lib/common.sh"
    source "$1/tests/e2e/lib/assert.sh"
    fails_halfway() { false; echo done; }
    fails_twice() { echo >>"$work/tries"; (($(wc -l <"$work/tries") > 2)); echo done; }
    fails_later() { echo >>"$work/tries"; (($(wc -l <"$work/tries") < 2)); echo done; }
    rm -f "$work/tries"
    eval "$2"' script "$repo" "$1" 2>&1) || result=$?
}

expect_script_to_pass() {
  run_script "$1"
  ((result == 0)) || fail "'$1' failed: $said"
}

# expect_script_to_fail TEXT [REGEX]
expect_script_to_fail() {
  run_script "$1"
  ((result != 0)) || fail "'$1' passed: $said"
  expect_match "what '$1' said" "$said" "${2:-.*}"
}

test_a_step_that_fails_halfway_fails_under_every_helper() {
  local helper
  for helper in 'eventually 0' 'throughout 0' measure 'prints done' 'matches done' 'wait_until 0' quietly \
    'eventually 0 prints done' 'measure throughout 0 matches done'; do
    expect_script_to_pass "$helper echo done"
    expect_script_to_fail "$helper fails_halfway"
  done
  expect_script_to_pass 'expect_error "^$" fails_halfway'
}

test_attempt_gives_the_status_and_leaves_set_e_on() {
  expect_script_to_pass 'attempt exit 7; ((status == 7)); capture echo text; [[ $status$output == 0text ]]'
  expect_script_to_fail 'attempt true; false; true'
}

test_a_helper_refuses_to_run_where_set_e_is_ignored() {
  local script
  for script in 'if prints done fails_halfway; then :; fi' 'wait_until 0 fails_halfway || true' \
    '! quietly fails_halfway' 'step() { eventually 0 fails_halfway; }; step && true'; do
    expect_script_to_fail "$script" "'set -e' is ignored"
  done
}

test_helpers_retry_only_as_they_say() {
  expect_script_to_pass 'eventually 30 fails_twice; (($(wc -l <"$work/tries") == 3))'
  expect_script_to_pass 'wait_until 30 fails_twice; (($(wc -l <"$work/tries") == 3))'
  expect_script_to_pass 'measure fails_twice; (($(wc -l <"$work/tries") == 3))'
  expect_script_to_fail 'throughout 30 fails_later' 'did not hold'
}

test_a_command_that_fails_does_not_count_as_printing_nothing() {
  expect_script_to_pass 'prints "" true'
  expect_script_to_fail 'prints "" false' 'status 1'
  expect_script_to_fail 'matches "^$" false' 'status 1'
}

test_assertions_fail_on_a_wrong_value() {
  expect_script_to_fail 'expect_equal it 1 2' "got '1', expected '2'"
  expect_script_to_fail 'expect_match it abc ^b' 'no match'
  expect_script_to_fail 'expect_near it 111 100 10' 'within 10%'
  expect_script_to_fail 'expect_error . echo fine' succeeded
  expect_script_to_fail 'expect_error other fail this' 'no match'
}

test_deferred_commands_all_run_last_first() {
  expect_script_to_pass 'defer echo "a b"; defer fails_halfway; defer echo c; run_deferred'
  expect_equal "their output" "$said" $'c\na b'
}
