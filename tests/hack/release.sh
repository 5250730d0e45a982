# shellcheck shell=bash disable=SC2154
# hack/release, in a small repository of its own.

commit_all() {
  git -C "$work/origin" add --all
  git -C "$work/origin" -c user.name=Test -c user.email=test@example.com commit --quiet --message "$1"
}

# Sets $released to the first of two commits. Its build makes one file.
make_history() {
  export BERTH_CACHE=$work/cache
  git init --quiet "$work/origin"
  cp -r "$repo/hack" "$work/origin"
  printf 'build:\n\tmkdir -p build/bin; echo first >build/bin/program\n' >"$work/origin/Makefile"
  commit_all first
  released=$(git -C "$work/origin" rev-parse --short HEAD)
  sed -i s/first/second/ "$work/origin/Makefile"
  commit_all second
}

test_a_release_is_built_from_its_own_commit_and_only_once() {
  local folder
  make_history
  folder=$("$work/origin/hack/release" "$released")
  prints first cat "$folder/bin/program"
  rm -rf "$work/origin/.git"
  prints "$folder" "$work/origin/hack/release" "$released"
}

test_a_shallow_clone_is_told_how_to_get_the_release() {
  make_history
  git clone --quiet --depth 1 "file://$work/origin" "$work/shallow"
  expect_error 'git fetch --unshallow' "$work/shallow/hack/release" "$released"
}
