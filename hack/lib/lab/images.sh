# shellcheck shell=bash disable=SC2154
# The lab's images. Each *_image function prints an archive.

build_programs() {
  [[ -z ${BERTH_BIN:-} ]] || return 0
  make --no-print-directory -C "$repo" build >&2
}

# add_busybox ROOT
add_busybox() {
  install -D "$unpacked/bin/busybox" "$1/bin/busybox"
  "$1/bin/busybox" --install "$1/bin"
  install -d -m 1777 "$1/tmp"
}

pause_image() {
  install -D "$unpacked/bin/busybox" "$1/bin/sleep"
  pack_image "$1" lab.local/pause:1 '{"Entrypoint": ["/bin/sleep", "inf"], "User": "65535"}'
}

tools_image() {
  local program
  add_busybox "$1"
  # Unlike busybox's, util-linux's fallocate can allocate past the end of a file.
  add_programs "$1" "$(type -P fallocate)"
  for program in "$programs"/berth-{probe,hog}; do
    [[ ! -e $program ]] || add_programs "$1" "$program"
  done
  pack_image "$1" lab.local/tools:1 '{"Cmd": ["sh"]}'
}

scheduler_image() {
  install -D -t "$1/usr/local/bin" "$tools/kube-scheduler"
  add_libraries "$1" "$tools/kube-scheduler"
  pack_image "$1" "lab.local/kube-scheduler:v$kubernetes_version" '{"Cmd": ["kube-scheduler"]}'
}

product_image() { berth_image "$programs" lab.local/berth:dev; }

# import_archive FILE [NODE]... loads an image, which may be compressed; by default on every node.
import_archive() {
  local archive=$1 node
  shift
  [[ -f $archive ]] || die "no image archive at '$archive'"
  (($#)) || set -- "${nodes[@]}"
  for node; do
    gzip --decompress --force <"$archive" |
      quietly on_node "$node" ctr --namespace k8s.io images import -
  done
}

# load_image pause|tools|scheduler|product [NODE]...
load_image() {
  local folder=$lab/images/$1
  rm -rf "$folder"
  mkdir -p "$folder/root"
  TMPDIR=$folder "$1_image" "$folder/root" >"$folder/archive"
  import_archive "$folder/archive" "${@:2}"
  rm -rf "$folder/root" "$folder/archive"
}

image_is_loaded() { [[ -d $lab/images/$1 ]]; }
