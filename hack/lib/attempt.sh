# shellcheck shell=bash disable=SC2034
# Runs a command that may fail, without switching `set -e` off inside it.
#
# Bash ignores `set -e` in a function that is called under `if`, `while`, `until`, `!`, `&&` or `||`,
# and in everything that the function calls, subshells included. Only its last command then decides
# the result. So where `step` is a function, do not write `step || recover`. Write:
#
#   local status
#   attempt step
#   ((status == 0)) || recover

# attempt COMMAND... runs the command in a subshell, under `set -e`, and sets $status.
attempt() {
  local -
  set +e
  require_errexit "$@"
  (trap - ERR; set -e; "$@")
  status=$?
}

# capture COMMAND... is like `attempt`, and also sets $output to the command's standard output.
capture() {
  local -
  set +e
  require_errexit "$@"
  output=$(trap - ERR; set -e; "$@")
  status=$?
}

# with_errors COMMAND... sends the command's standard error to its standard output, for `capture`.
with_errors() { "$@" 2>&1; }

# require_errexit COMMAND... ends the script if the command is a function and bash would ignore
# `set -e` in it. That is so when `attempt`, or a helper that uses it, is called under a condition.
require_errexit() {
  [[ $1 != with_errors ]] || shift
  declare -F -- "$1" >/dev/null || return 0
  (trap - ERR; set -e; false; true)
  # shellcheck disable=SC2181
  (($? == 0)) || return 0
  echo "${0##*/}: 'set -e' is ignored in the calls ${FUNCNAME[*]:1} (innermost first)," \
    "since one of them is under if, while, until, !, && or ||. See hack/lib/attempt.sh" >&2
  exit 70
}
