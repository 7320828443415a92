#!/bin/sh
# install.sh BINARY PREFIX puts the binary, man pages, completions and manual under PREFIX.
set -eu
umask 022
binary=$1 prefix=$2
project=$(dirname "$0")/..
share=$prefix/share

mkdir -p "$prefix/bin" "$share/man/man1" "$share/doc/git-jin/docs" \
  "$share/bash-completion/completions" "$share/zsh/site-functions" "$share/fish/vendor_conf.d"
install -m 755 "$binary" "$prefix/bin/git-jin"
"$binary" man-pages "$share/man/man1"
"$binary" completion bash >"$share/bash-completion/completions/git-jin"
"$binary" completion zsh >"$share/zsh/site-functions/_git-jin"
"$binary" completion fish >"$share/fish/vendor_conf.d/git-jin.fish"
cp -R "$project/docs/." "$share/doc/git-jin/docs"
rm -f "$share"/doc/git-jin/docs/*.go
find "$project" -maxdepth 1 \( -name 'README*' -o -name CHANGELOG.md -o -name 'LICEN[CS]E*' \) -exec cp {} "$share/doc/git-jin" \;
