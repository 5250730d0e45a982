# shellcheck shell=bash disable=SC2154
# hack/tools against a download site on loopback, and a stand-in for conda.

# stand_in FILE VERSION: a program that only tells its version.
stand_in() {
  mkdir -p "${1%/*}"
  printf '#!/bin/sh\necho "Version: v%s"\n' "$2" >"$1"
  chmod +x "$1"
}

start_site() {
  local name port helm
  release=$work/site/release/v1.30.1/bin/linux/$(go_arch)
  stand_in "$release/kubectl" 1.30.1
  sha256sum <"$release/kubectl" | head -c 64 >"$release/kubectl.sha256"
  helm=helm-v$helm_version-linux-$(go_arch).tar.gz
  stand_in "$work/linux-$(go_arch)/helm" "$helm_version"
  tar -czf "$work/site/$helm" -C "$work" "linux-$(go_arch)"
  (cd "$work/site" && sha256sum "$helm" >"$helm.sha256sum")

  mkdir "$work/path"
  for name in bash curl dirname flock gzip install ln mkdir mktemp realpath rm sha256sum tar uname; do
    ln -s "$(type -P "$name")" "$work/path"
  done

  "$unpacked/bin/busybox" httpd -f -p 127.0.0.1:0 -h "$work/site" &>/dev/null &
  server=$!
  defer kill "$server"
  eventually 10 matches "pid=$server," ss -Hltnp
  port=$(ss -Hltnp | awk -v owner="pid=$server," 'index($0, owner) {sub(/.*:/, "", $4); print $4}')
  site=http://127.0.0.1:$port
}

tools() {
  env -i PATH="$work/path" HOME="$work" KUBERNETES_VERSION=1.30.1 \
    KUBERNETES_MIRROR="$site" HELM_MIRROR="$site" "$repo/hack/tools" "$@"
}

test_tools_are_downloaded_once() {
  local folder
  start_site
  stand_in "$work/path/kubectl" 1.30.10
  folder=$(tools kubectl helm)
  expect_equal kubectl "$("$folder/kubectl")" "Version: v1.30.1"
  expect_equal helm "$("$folder/helm")" "Version: v$helm_version"
  rm -r "$work"/site/*
  expect_equal "the folder, with nothing left to download" "$(tools kubectl helm)" "$folder"
}

test_a_tool_on_the_path_at_the_pinned_version_is_used() {
  start_site
  stand_in "$work/path/kubectl" 1.30.1
  expect_equal "the link" "$(readlink "$(tools kubectl)/kubectl")" "$(realpath "$work/path/kubectl")"
}

test_a_damaged_or_missing_download_is_not_kept() {
  start_site
  echo damaged | tee -a "$release/kubectl" "$work"/site/*.tar.gz >/dev/null
  expect_error 'kubectl has SHA-256 [0-9a-f]{64}, but' tools kubectl
  expect_error 'tar.gz has SHA-256' tools helm
  expect_error 'cannot download .*/kubelet' tools kubelet
  prints "" find "$work/.cache" ! -type d
}

test_tools_come_from_conda_where_there_is_one() {
  start_site
  stand_in "$work/from-conda/bin/kubectl" 1.30.1
  ln -s "$(type -P cp)" "$(type -P touch)" "$(type -P tail)" "$work/path"
  # shellcheck disable=SC2016
  printf '#!/bin/sh\nshift 7\nmkdir -p "$1" && cp -r "$HOME/from-conda/bin" "$1"\n' >"$work/path/micromamba"
  chmod +x "$work/path/micromamba"
  matches '/conda/kubernetes-client-1.30.1/bin/kubectl$' readlink "$(tools kubectl)/kubectl"

  printf '#!/bin/sh\nexit 1\n' >"$work/path/micromamba"
  matches "/downloads/helm-$helm_version\$" readlink "$(tools helm)/helm"
}
