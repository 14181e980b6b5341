#!/bin/bash
# Record the benchmark profiles.  Usage: [SCALE=N] record.sh OUTDIR
#
#   fp.data        frame pointers, two threads, deep stacks   100k samples
#   fp.script.txt  `perf script` text of fp.data
#   dwarf.data     DWARF stacks of Debian's python3             5k samples
#   cpp.data       DWARF stacks of inlined C++                  2k samples
#   multi.data     make -j2 running gcc on 15 files, frame pointers
#
# The sizes are for SCALE=1 (the default) and grow linearly; SCALE=10 needs
# about 3 GB of disk.  A virtual machine may miss some fp ticks, which perf
# reports as lost samples.  Only the commands started here are sampled.  The
# profiles refer to programs in OUTDIR/bin, so leave that directory in place.
#
# Debian packages: linux-perf gcc g++ make python3, and for symbols and inlined
# frames python3-dbg and libc6-dbg.  The kernel is sampled too, which needs
# root or kernel.perf_event_paranoid <= 1.
set -euo pipefail

scale=${SCALE:-1}
if [[ $# -ne 1 || ! $scale =~ ^[1-9][0-9]*$ ]]; then
	echo "usage: [SCALE=N] $0 OUTDIR" >&2
	exit 2
fi
src=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/bin"
cd "$1"
unset DEBUGINFOD_URLS

# A larger ring buffer helps on a busy machine, but only root may lock one.
buffer=()
if [[ $EUID -eq 0 ]]; then buffer=(-m 32M); fi

# record NAME HERTZ CALL_GRAPH COMMAND...
# cpu-clock also works in virtual machines that have no hardware counters.
record() {
	local name=$1 hertz=$2 call_graph=$3
	shift 3
	rm -f "$name.data"
	perf record "${buffer[@]}" --no-buildid-cache -e cpu-clock -F "$hertz" \
		--call-graph "$call_graph" -o "$name.data" -- "$@"
}

gcc -O2 -g -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -pthread \
	-o bin/stacks "$src/stacks.c"
g++ -std=c++17 -O2 -g -o bin/templates "$src/templates.cpp"

record fp 25000 fp bin/stacks $((4 * scale))
record dwarf 4999 dwarf /usr/bin/python3 "$src/interp.py" "$scale"
record cpp 1999 dwarf bin/templates "$scale"

# A small build: each unit runs sh, gcc, cc1, as and a pipeline.
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
cat >"$build/Makefile" <<'END'
all: $(patsubst %,unit%.o,$(shell seq $(UNITS)))
unit%.o:
	printf '#include <stdio.h>\nint f$*(int n) { while (n--) printf("%%d", n); return $*; }\n' >unit$*.c
	gcc -O2 -g -c unit$*.c
	nm $@ | sort | gzip >unit$*.gz
END
record multi 9999 fp make -s -j2 -C "$build" UNITS=$((15 * scale))

perf script --no-inline -i fp.data >fp.script.txt
ls -l ./*.data fp.script.txt
