# shellcheck shell=bash disable=SC2153
# Runs the examples that use other projects' images. The lab has no registry, so it makes a stand-in
# for each image from the same software's conda-forge build, which `hack/setup workloads` installs.
# shellcheck source=hack/lib/common.sh
source "$ROOT/hack/lib/common.sh"
# shellcheck source=hack/lib/image.sh
source "$ROOT/hack/lib/image.sh"

image_root=$TEST_TMP/root

# start_image UID USER FOLDER...: a root with a shell, that user, and the folders at their own paths.
start_image() {
  install -D "$unpacked/bin/busybox" "$image_root/usr/bin/busybox"
  "$image_root/usr/bin/busybox" --install "$image_root/usr/bin"
  add_programs "$image_root" /bin/bash
  ln -s usr/bin "$image_root/bin"
  install -d -m 1777 "$image_root/tmp"
  install -D -m 644 <(echo "$2:x:$1:$1::/tmp:/bin/sh") "$image_root/etc/passwd"
  tar --create --absolute-names "${@:3}" | tar --extract -C "$image_root" 2>/dev/null
}

# import_image NAME VARIABLE=VALUE...
import_image() {
  pack_image "$image_root" "lab.local/$1:1" "$(jq -n '{Env: $ARGS.positional}' --args "${@:2}")" >"$TEST_TMP/image.tar"
  lab import "$TEST_TMP/image.tar"
}

# example NAME [NODE]: that manifest, with the lab's image and node.
example() {
  sed "s|image: .*|image: lab.local/$1:1|; s|worker-1|${2:-local}|" "$ROOT/manifests/examples/$1.yaml"
}

in_database() { kubectl exec database-0 -- "$@"; }

import_database_image() {
  local prefix=$cache/workloads/postgresql
  start_image 999 postgres "$prefix"/{bin,lib,share}
  add_libraries "$image_root" "$prefix"/bin/{postgres,initdb,psql,pgbench}
  import_image database "PATH=$prefix/bin:/usr/bin"
}

# start_database NODE [SED_SCRIPT]: the example, with real PostgreSQL, as the script changes it.
start_database() {
  import_database_image
  defer lab on "$1" rm -r /mnt/disks/a/database
  lab on "$1" mkdir /mnt/disks/a/database
  example database "$1" | sed "${2-}" >"$TEST_TMP/database.yaml"
  defer kubectl delete -f "$TEST_TMP/database.yaml"
  defer kubectl delete secret database
  kubectl create secret generic database --from-literal "password=$(openssl rand -hex 16)"
  create <"$TEST_TMP/database.yaml"
  eventually 30 kubectl get pod database-0
  wait_running database-0
}
