#!/bin/sh
# A parallel gcc build of generated sources. Usage: build.sh DIRECTORY FILES
set -eu
mkdir -p "$1"
cd "$1"
for unit in $(seq "$2"); do
	{
		printf '#include <%s.h>\n' stdio stdlib string math
		for n in $(seq 25); do
			cat <<EOF
double step_${unit}_$n(const double *in, int count, char *label)
{
	double sum = $n;
	for (int i = 0; i < count; i++)
		for (int j = i; j < count; j += $n)
			switch ((i * $unit + j) % 5) {
			case 0: sum += sqrt(in[i] * in[j]); break;
			case 1: sum -= strlen(label + j) * in[i]; break;
			case 2: sum *= snprintf(label, $n + 8, "%d", j); break;
			default: sum += abs(i - $n * j);
			}
	return sum;
}
EOF
		done
	} >"unit$unit.c"
done
seq -f 'unit%g.o' "$2" | xargs make -s -B -j2 CC=gcc CFLAGS=-O2
