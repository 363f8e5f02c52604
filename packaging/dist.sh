#!/bin/sh
# Packs each binary into an archive, and each Linux one into a .deb too, then
# writes their checksums. A binary's folder names its platform: linux-arm64/gomap.
# Run it from the top of the repository, as make dist does.
set -eu
version=${1:?usage: dist.sh VERSION SHARE OUT BINARY...} share=$2 out=$3
shift 3
version=${version#v}
umask 022

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
trap 'exit 1' HUP INT TERM

# A Debian version starts with a digit. An untagged build sorts before any release.
case $version in
[0-9]*.*) deb_version=$version ;;
*) deb_version=0.0.0+$version ;;
esac
deb_version=$(echo "$deb_version" | tr - +)

copy_docs() { # FOLDER
	mkdir -p "$1"
	cp -R README.md CHANGELOG.md docs "$1"
}

make_archive() { # BINARY OS ARCH
	name=gomap_${version}_$2_$3
	copy_docs "$stage/$name"
	mkdir "$stage/$name/completions"
	cp "$1" "$share/gomap.1" "$stage/$name"
	cp "$share/gomap.bash" "$share/_gomap" "$share/gomap.fish" "$stage/$name/completions"
	chmod -R a+rX "$stage/$name"
	tar -czf "$out/$name.tar.gz" --owner=0 --group=0 --numeric-owner -C "$stage" "$name"
}

make_deb() { # BINARY ARCH
	root=$stage/deb_$2
	packaging/install.sh "$1" "$share" "$root/usr"
	mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
	gzip -9n "$root/usr/share/man/man1/gomap.1"
	copy_docs "$root/usr/share/doc/gomap"
	size=$(du -sk "$root" | cut -f1)
	mkdir "$root/DEBIAN"
	sed -e "s/@VERSION@/$deb_version/" -e "s/@ARCH@/$2/" -e "s/@SIZE@/$size/" \
		packaging/control.in >"$root/DEBIAN/control"
	chmod -R a+rX "$root"
	dpkg-deb --root-owner-group --build "$root" "$out/gomap_${deb_version}_$2.deb" >/dev/null
}

mkdir -p "$out"
for binary; do
	platform=$(basename "$(dirname "$binary")")
	os=${platform%-*} arch=${platform#*-}
	make_archive "$binary" "$os" "$arch"
	if [ "$os" != linux ]; then
		continue
	elif command -v dpkg-deb >/dev/null; then
		make_deb "$binary" "$arch"
	else
		echo "dist.sh: no .deb for $arch, since dpkg-deb is not installed" >&2
	fi
done

cd "$out"
if command -v sha256sum >/dev/null; then
	sha256sum gomap_* >SHA256SUMS
else
	shasum -a 256 gomap_* >SHA256SUMS
fi
cat SHA256SUMS
