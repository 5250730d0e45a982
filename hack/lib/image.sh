# shellcheck shell=bash
# Makes container images without a container engine.

# add_libraries ROOT PROGRAM... copies the shared libraries that the programs load into ROOT.
add_libraries() {
  local root=$1 loaded
  shift
  # ldd fails on a static program, which needs nothing.
  loaded=$(ldd "$@" 2>/dev/null) || true
  # Nor does it name the loader of a Go program that uses no library.
  loaded+=$'\n'$(readelf --program-headers "$@" 2>/dev/null | sed -n 's|.*interpreter: \(.*\)]|\t\1|p')
  [[ $loaded != *"not found"* ]] || die "a library is missing: $(grep 'not found' <<<"$loaded")"
  awk '/^\t/ {for (i = 1; i <= NF; i++) if ($i ~ /^\//) print $i}' <<<"$loaded" | sort -u |
    xargs --no-run-if-empty cp --dereference --parents --target-directory "$root"
}

# add_programs ROOT PROGRAM... puts the programs, stripped, in ROOT/usr/bin, with their libraries.
add_programs() {
  local root=$1
  shift
  install -D --strip --target-directory "$root/usr/bin" "$@"
  add_libraries "$root" "$@"
}

# add_blob LAYOUT MEDIA_TYPE stores standard input in an OCI layout and prints its descriptor.
add_blob() {
  local digest
  digest=$(tee "$1/blob" | sha256sum | cut -c 1-64)
  jq -cn --arg type "application/vnd.oci.image.$2" --arg digest "sha256:$digest" \
    --argjson size "$(stat -c %s "$1/blob")" '{mediaType: $type, $digest, $size}'
  mv "$1/blob" "$1/blobs/sha256/$digest"
}

# pack_image ROOT NAME CONFIG prints an archive of the one-layer image NAME. CONFIG is JSON with
# the image's Entrypoint, Env and so on. The same files always give the same archive, which is an
# OCI layout that `docker load` reads too.
pack_image() (
  local root=$1 name=$2 layer config manifest
  local archive=(tar --create --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner)
  layout=$(mktemp -d)
  trap 'rm -rf "$layout"' EXIT
  mkdir -p "$layout/blobs/sha256"
  layer=$("${archive[@]}" --mode=go+rX -C "$root" . | add_blob "$layout" layer.v1.tar)
  config=$(jq -cn --argjson layer "$layer" --argjson config "$3" --arg architecture "$(go_arch)" '{
      $architecture, os: "linux", rootfs: {type: "layers", diff_ids: [$layer.digest]},
      config: ({Env: ["PATH=/usr/local/bin:/usr/bin:/bin"]} + $config)}' |
    add_blob "$layout" config.v1+json)
  manifest=$(jq -cn --argjson layer "$layer" --argjson config "$config" '{schemaVersion: 2,
      mediaType: "application/vnd.oci.image.manifest.v1+json", $config, layers: [$layer]}' |
    add_blob "$layout" manifest.v1+json)
  jq -c --arg name "$name" '{schemaVersion: 2, manifests: [. + {annotations: {
      "io.containerd.image.name": $name,
      "org.opencontainers.image.ref.name": ($name | split(":") | last)}}]}' \
    <<<"$manifest" >"$layout/index.json"
  jq -cn --argjson layer "$layer" --argjson config "$config" --arg name "$name" '
      def file: "blobs/" + (.digest | sub(":"; "/"));
      [{Config: ($config | file), RepoTags: [$name], Layers: [$layer | file]}]' \
    >"$layout/manifest.json"
  echo '{"imageLayoutVersion":"1.0.0"}' >"$layout/oci-layout"
  "${archive[@]}" -C "$layout" oci-layout index.json manifest.json blobs
)

# berth_image PROGRAMS NAME prints an archive of Berth's own image, with the Dockerfile's settings.
berth_image() (
  root=$(mktemp -d)
  trap 'rm -rf "$root"' EXIT
  "${repo:?}/hack/image-root" "$1" "$root"
  pack_image "$root" "$2" '{"User": "65532:65532", "Cmd": ["berth-extender", "--help"]}'
)
