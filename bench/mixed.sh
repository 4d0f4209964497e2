#!/bin/sh
# A parallel build, python and node, over and over. Usage: mixed.sh DIRECTORY SECONDS
set -eu
workloads=$(dirname "$(realpath "$0")")/../tests/workloads
end=$(($(date +%s) + $2))
mkdir -p "$1"
cd "$1"
while [ "$(date +%s)" -lt "$end" ]; do
	"$workloads/build.sh" objects 8
	/usr/bin/python3 "$workloads/busy.py" 2 &
	node --perf-basic-prof "$workloads/busy.js" 2
	wait
done
