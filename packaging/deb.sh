#!/usr/bin/env bash
# Makes a Debian package of a build that has the prefix /usr. Usage: deb.sh BUILD_DIRECTORY OUTPUT_DIRECTORY
set -euo pipefail
umask 022
output=$(realpath "$2")
cd "$1"

root=$PWD/debian/perfsift
rm -rf debian
mkdir -p "$root/DEBIAN"
meson install --quiet --no-rebuild --destdir "$root"
programs=("$root/usr/bin/perfsift" "$root"/usr/lib/*/{libperfsift.so.*.*.*,perfsift/*.so})
strip "${programs[@]}"
strip --strip-debug "$root"/usr/lib/*/libperfsift.a
gzip -9n "$root"/usr/share/man/man1/*
cp "$root/usr/share/doc/perfsift/"{LICENSE,copyright}

# dpkg-shlibdeps wants to be in a source package.
touch debian/control
version=$(./perfsift --version)
cat >"$root/DEBIAN/control" <<EOF
Package: perfsift
Version: ${version#* }
Architecture: $(dpkg --print-architecture)
Maintainer: The perfsift project
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: $(dpkg-shlibdeps -O "${programs[@]}" | cut -d= -f2-)
Recommends: linux-perf, qemu-user, libcapstone4, libdebuginfod1
Section: devel
Priority: optional
Description: reports, flame graphs, timelines and compiler profiles from perf.data
 perfsift reads the recordings of Linux perf. This package has the command, the
 plugin with which it traces programs under QEMU, and the C library with its
 headers.
EOF
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
dpkg-deb --root-owner-group --build "$root" "$output"
