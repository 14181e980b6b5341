// The fields of the kernel's records. Views borrow the record. A parser gives
// false for a record that is too short for its own fields.
#ifndef SYMFOLD_READ_PERF_RECORD_H
#define SYMFOLD_READ_PERF_RECORD_H

#include "read/perf/attr.h"

// Who and when. NO_ID and 0 stand for what was not recorded.
struct perf_origin {
	uint32_t pid, tid, cpu;
	uint64_t time;
};

struct perf_sample {
	struct perf_origin origin;
	unsigned mode;
	uint64_t ip, address, period;
	// Counters read with the sample: each is `counter_size` bytes, its value first.
	struct bytes counters;
	size_t counter_size, counter_id_offset;
	struct bytes chain, raw, branches, registers, stack;
	bool is_32bit, stack_was_cut;
};

struct perf_map {
	uint32_t pid, tid;
	unsigned mode;
	bool executable, is_shared;
	bool is_jit_code; // simpleperf: the path is that of a file with the code's names
	uint64_t start, size, offset, device, inode, inode_generation;
	struct bytes build_id, path;
};

// FORK and EXIT have the parents, and COMM has the name.
struct perf_task {
	uint32_t pid, tid, parent_pid, parent_tid;
	struct bytes name;
};

struct perf_kernel_symbol {
	uint64_t start;
	uint32_t size;
	bool is_bpf, removed;
	struct bytes name;
};

bool perf_parse_sample(const struct perf_attr *attr, const struct perf_record *record,
		       struct perf_sample *out);
// Newer versions of `perf record --off-cpu` put a wait's thread, length and chain in the raw
// payload, since the sample itself is of the thread that left the CPU. Moves them into place.
bool perf_unpack_wait(struct perf_sample *sample);
// For every other record. Cuts the trailer off its body.
bool perf_take_trailer(const struct perf_attr *attr, struct perf_record *record,
		       struct perf_origin *out);
bool perf_parse_map(struct perf_record record, struct perf_map *out);
bool perf_parse_task(struct perf_record record, struct perf_task *out);
bool perf_parse_kernel_symbol(struct perf_record record, struct perf_kernel_symbol *out);
// LOST and LOST_SAMPLES.
bool perf_parse_loss(struct perf_record record, uint64_t *count_out);
bool perf_parse_deferred_chain(struct perf_record record, uint64_t *cookie_out,
			       struct bytes *chain_out);

#endif
