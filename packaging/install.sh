#!/bin/sh
# Puts the binary, the man page and the completions where they belong under a prefix.
set -eu
binary=${1:?usage: install.sh BINARY SHARE PREFIX} share=$2 prefix=$3
umask 022

put() { # MODE FILE DESTINATION
	mkdir -p "$prefix/${3%/*}"
	install -m "$1" "$2" "$prefix/$3"
}

put 755 "$binary" bin/gomap
put 644 "$share/gomap.1" share/man/man1/gomap.1
put 644 "$share/gomap.bash" share/bash-completion/completions/gomap
put 644 "$share/_gomap" share/zsh/site-functions/_gomap
put 644 "$share/gomap.fish" share/fish/vendor_completions.d/gomap.fish
