# shellcheck shell=bash
# Assertions and waiting. A failed assertion ends the test. Every helper here that takes a command
# runs it under `set -e`, so a failure at any step of a function counts.
# shellcheck source=hack/lib/attempt.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../../hack/lib/attempt.sh"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# note TEXT: a measurement, shown under the test's name whether it passes or not.
note() { echo "note: $*" >&2; }

# expect_equal WHAT ACTUAL EXPECTED
expect_equal() { [[ $2 == "$3" ]] || fail "$1: got '$2', expected '$3'"; }

# expect_match WHAT TEXT REGEX
expect_match() { [[ $2 =~ $3 ]] || fail "$1: no match for /$3/ in: $2"; }

# expect_near WHAT ACTUAL EXPECTED PERCENT
expect_near() {
  awk -v got="$2" -v want="$3" -v percent="$4" \
    'BEGIN { exit !((got - want) ^ 2 <= (want * percent / 100) ^ 2) }' ||
    fail "$1: got $2, expected $3 within $4%"
}

# expect_error REGEX CMD...: the command fails, and says something that matches.
expect_error() {
  local status output
  capture with_errors "${@:2}"
  ((status != 0)) || fail "'${*:2}' succeeded: $output"
  expect_match "the error of '${*:2}'" "$output" "$1"
}

now_ms() { echo $((${EPOCHREALTIME/[.,]/} / 1000)); }

# eventually SECONDS CMD...: retries until the command succeeds.
eventually() {
  local deadline=$((SECONDS + $1)) status output
  while :; do
    capture with_errors "${@:2}"
    ((status != 0)) || return 0
    ((SECONDS < deadline)) || fail "not within $1 s: ${*:2}${output:+$'\n'$output}"
    sleep 0.5
  done
}

# throughout SECONDS CMD...: the command succeeds every time that it is run, once a second.
throughout() {
  local deadline=$((SECONDS + $1)) status
  while :; do
    attempt "${@:2}"
    ((status == 0)) || fail "did not hold for $1 s: ${*:2}"
    ((SECONDS < deadline)) || return 0
    sleep 1
  done
}

# measure CMD...: gives three tries to a check that a rate is near its target, since a stall of the
# machine can spoil one. The notes of every try are shown. Never use it to check that something does
# not happen: a fault that shows only now and then would pass.
measure() {
  local status
  for _ in 1 2 3; do
    attempt "$@"
    ((status != 0)) || return 0
  done
  fail "three tries failed: $*"
}

# prints EXPECTED CMD...: the command succeeds and prints exactly this. Use it, and not
# `expect_equal`, to check for empty output, since a command that failed also prints nothing.
prints() {
  local status output
  capture "${@:2}"
  [[ $status != 0 || $output != "$1" ]] || return 0
  echo "'${*:2}' gave status $status and '$output', expected '$1'" >&2
  return 1
}

# matches REGEX CMD...: the command succeeds and prints something that matches.
matches() {
  local status output
  capture "${@:2}"
  if [[ $status == 0 && $output =~ $1 ]]; then return 0; fi
  echo "'${*:2}' gave status $status and '$output', expected /$1/" >&2
  return 1
}

# defer CMD...: cleans up when the test ends, however it ends, in reverse order. The command's
# failure is ignored, since the test may have cleaned up already. So never defer an assertion.
deferred=()
defer() { deferred=("$(printf '%q ' "$@")" "${deferred[@]}"); }
run_deferred() {
  local command status
  for command in "${deferred[@]}"; do eval "attempt $command"; done
  deferred=()
}
