#!/usr/bin/env bash
# fixture.sh BINARY runs each script of packaging/fixtures with that binary, and packs what it
# stored into testdata/released/VERSION. A fixture that exists is never written again.
# It needs Linux, where a private namespace gives the run a neutral host name and folder,
# and an empty PostgreSQL database at $JIN_TEST_DATABASE.
set -euo pipefail

project=$(cd "$(dirname "$0")/.." && pwd)
out=$project/testdata/released/$("$1" version | cut -d' ' -f2)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for script in "$project"/packaging/fixtures/*.sh; do
  name=$(basename "$script" .sh)
  [ ! -e "$out/$name.tar.gz" ] || continue
  work=$scratch/$name
  mkdir -p "$work/bin"
  cp "$1" "$work/bin/git-jin"
  cp "$script" "$work/fixture.sh"
  cat >"$work/.gitconfig" <<'END'
[user]
	name = Ada
	email = ada@example.org
[init]
	defaultBranch = main
[jin]
	autoMake = false
END
  # shellcheck disable=SC2016
  unshare --map-root-user --uts --mount sh -ec 'hostname example; mount --bind "$1" /mnt; cd /mnt
    exec env -i HOME=/mnt PATH=/mnt/bin:/usr/local/bin:/usr/bin:/bin TZ=UTC GIT_CONFIG_NOSYSTEM=1 DATABASE="$2" \
      bash -euo pipefail fixture.sh' sh "$work" "$JIN_TEST_DATABASE"

  # DuckDB pads its files with scraps of memory, so look at every byte.
  if grep -rlaF -e "$project" -e "$work" -e "$HOME/" "$work/kept" "$work/objects"; then
    echo "These files name this machine." >&2
    exit 1
  fi
  mkdir -p "$out"
  tar -C "$work/kept" --sort=name --owner=0 --group=0 --numeric-owner -c . | gzip -9n >"$out/$name.tar.gz"
  wc -c "$out/$name.tar.gz"
done
