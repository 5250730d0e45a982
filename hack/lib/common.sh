# shellcheck shell=bash disable=SC2034
# What every script shares: folders, pinned versions, messages and waiting.

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${BERTH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/berth}
programs=${BERTH_BIN:-$repo/build/bin}
# Debian packages that hack/setup unpacks instead of installing.
unpacked=$cache/debian

kubernetes_version=${KUBERNETES_VERSION:-1.34.3}
kubernetes_version=${kubernetes_version#v}
helm_version=${HELM_VERSION:-4.2.0}
helm_version=${helm_version#v}

# The Debian archive that this machine's apt uses. It is known once `apt-get update` has run.
debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p | grep . ||
    die "apt knows no Debian archive on this machine"
}

# shellcheck source=hack/lib/attempt.sh
source "$repo/hack/lib/attempt.sh"

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 1
}

# Prints the calling script's opening comment.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

# wait_until SECONDS COMMAND... polls quietly, and fails if the command has not succeeded in time.
# To handle that failure, call it through `attempt`.
wait_until() {
  local deadline=$((SECONDS + $1)) status output
  shift
  while :; do
    capture with_errors "$@"
    ((status != 0)) || return 0
    ((SECONDS < deadline)) || return 1
    sleep 0.2
  done
}

# quietly COMMAND... shows the command's output only if it fails.
quietly() {
  local status output
  capture with_errors "$@"
  ((status != 0)) || return 0
  tail -n 60 <<<"$output" >&2
  return 1
}

# The machine's architecture as Go and OCI spell it.
go_arch() {
  case $(uname -m) in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) uname -m ;;
  esac
}

conda_client() { type -P micromamba || type -P mamba || type -P conda; }

# conda_install PREFIX PACKAGE... makes a fresh environment from conda-forge alone.
conda_install() {
  rm -rf "$1"
  quietly "$(conda_client)" create --yes --quiet --override-channels --channel conda-forge \
    --prefix "$@"
}
