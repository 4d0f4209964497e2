#!/bin/sh
# Makes the demo's program and recording anew, on x86-64 and as root. Namespaces keep this machine's names out of them.
set -eu
cd "$(dirname "$0")"
gcc -O0 -fno-omit-frame-pointer -static -nostdlib -Wl,--build-id words.c -o words
unshare --uts --mount sh -ec '
	hostname demo
	mount --bind . /srv
	cd /srv
	perf record --no-buildid-cache -e cpu-clock:u -F 2000 -g -o perf.data ./words'
rm -f perf.data.old
chmod 644 perf.data
