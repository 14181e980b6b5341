#include "read/perf/record.h"

#include "base/cursor.h"

enum { MAPPING_SHARED = 1, PROTECTION_EXECUTE = 4, PROTECTION_SIMPLEPERF_JIT = 0x4000 };
enum { REGISTERS_32_BIT = 1, KSYMBOL_BPF = 1, KSYMBOL_UNREGISTER = 1 };

static inline uint64_t take_if(struct cursor *cursor, uint64_t present)
{
	return present ? cursor_le64(cursor) : 0;
}

static inline void take_thread_and_time(struct cursor *cursor, uint64_t fields,
					struct perf_origin *out)
{
	uint64_t ids = fields & PERF_HAS_TID ? cursor_le64(cursor) : UINT64_MAX;
	out->pid = (uint32_t)ids;
	out->tid = (uint32_t)(ids >> 32);
	uint64_t time = take_if(cursor, fields & PERF_HAS_TIME);
	out->time = time > INT64_MAX ? 0 : time;
}

static inline void take_cpu(struct cursor *cursor, uint64_t fields, struct perf_origin *out)
{
	take_if(cursor, fields & PERF_HAS_ID);
	take_if(cursor, fields & PERF_HAS_STREAM_ID);
	out->cpu = fields & PERF_HAS_CPU ? (uint32_t)cursor_le64(cursor) : NO_ID;
}

static inline struct bytes take_array(struct cursor *cursor, size_t element_size)
{
	uint64_t count = cursor_le64(cursor);
	return cursor_array(cursor, count, element_size);
}

static void take_counters(struct cursor *cursor, uint64_t format, struct perf_sample *out)
{
	size_t times = 8 * (size_t)__builtin_popcountll(
				   format & (PERF_READ_TIME_ENABLED | PERF_READ_TIME_RUNNING));
	size_t size =
		8 + 8 * (size_t)__builtin_popcountll(format & (PERF_READ_ID | PERF_READ_LOST));
	bool group = format & PERF_READ_GROUP;
	uint64_t count = group ? cursor_le64(cursor) : 1;
	// A group has the times once, in front, and a lone counter has them after its value.
	cursor_skip(cursor, group ? times : 0);
	out->counter_size = size + (group ? 0 : times);
	out->counter_id_offset = 8 + (group ? 0 : times);
	struct bytes counters = cursor_array(cursor, count, out->counter_size);
	if (format & PERF_READ_ID)
		out->counters = counters;
}

static void take_branches(struct cursor *cursor, uint64_t branch_type, struct perf_sample *out)
{
	uint64_t count = cursor_le64(cursor);
	take_if(cursor, branch_type & PERF_BRANCH_HW_INDEX);
	out->branches = cursor_array(cursor, count, PERF_BRANCH_BYTES);
	if (branch_type & PERF_BRANCH_COUNTERS)
		cursor_array(cursor, count, 8);
}

static void take_user_state(struct cursor *cursor, const struct perf_attr *attr,
			    struct perf_sample *out)
{
	uint64_t abi = take_if(cursor, attr->sample_type & PERF_HAS_REGS_USER);
	out->is_32bit = abi == REGISTERS_32_BIT;
	if (abi)
		out->registers = cursor_array(
			cursor, (uint64_t)__builtin_popcountll(attr->user_register_mask), 8);
	uint64_t size = take_if(cursor, attr->sample_type & PERF_HAS_STACK_USER);
	struct bytes stack = cursor_bytes(cursor, size);
	uint64_t valid = take_if(cursor, size);
	out->stack = bytes_head(stack, MIN_OF(valid, size));
	out->stack_was_cut = size && valid >= size;
}

bool perf_parse_sample(const struct perf_attr *attr, const struct perf_record *record,
		       struct perf_sample *out)
{
	struct cursor cursor = cursor_over(record->body);
	const uint64_t fields = attr->sample_type;
	// Field by field, because clearing the whole struct shows in profiles.
	const struct bytes none = BYTES_LITERAL("");
	out->counters = none;
	out->chain = none;
	out->raw = none;
	out->branches = none;
	out->registers = none;
	out->stack = none;
	out->mode = record->misc & PERF_MODE_MASK;
	take_if(&cursor, fields & PERF_HAS_IDENTIFIER);
	out->ip = take_if(&cursor, fields & PERF_HAS_IP);
	take_thread_and_time(&cursor, fields, &out->origin);
	out->address = take_if(&cursor, fields & PERF_HAS_ADDR);
	take_cpu(&cursor, fields, &out->origin);
	out->period = fields & PERF_HAS_PERIOD ? cursor_le64(&cursor) : (attr->fixed_period ?: 1);
	if (fields & PERF_HAS_READ)
		take_counters(&cursor, attr->read_format, out);
	if (fields & PERF_HAS_CALLCHAIN)
		out->chain = take_array(&cursor, 8);
	if (fields & PERF_HAS_RAW) {
		uint32_t size = cursor_le32(&cursor);
		out->raw = cursor_bytes(&cursor, size);
	}
	if (fields & PERF_HAS_BRANCH_STACK)
		take_branches(&cursor, attr->branch_type, out);
	take_user_state(&cursor, attr, out);
	return !cursor_failed(&cursor);
}

bool perf_unpack_wait(struct perf_sample *sample)
{
	struct cursor cursor = cursor_over(sample->raw);
	sample->origin.pid = cursor_le32(&cursor);
	sample->origin.tid = cursor_le32(&cursor);
	sample->period = cursor_le64(&cursor);
	sample->chain = take_array(&cursor, 8);
	sample->mode = PERF_MODE_USER;
	// The chain starts with the marker of user space.
	sample->ip = sample->chain.size >= 16 ? load_le64(sample->chain.data + 8) : 0;
	return !cursor_failed(&cursor);
}

bool perf_take_trailer(const struct perf_attr *attr, struct perf_record *record,
		       struct perf_origin *out)
{
	if (record->body.size < attr->trailer_size)
		return false;
	size_t body_size = record->body.size - attr->trailer_size;
	struct cursor cursor = cursor_over(bytes_skip(record->body, body_size));
	uint64_t fields = attr->has_trailer ? attr->sample_type : 0;
	take_thread_and_time(&cursor, fields, out);
	take_cpu(&cursor, fields, out);
	record->body.size = body_size;
	return true;
}

bool perf_parse_map(struct perf_record record, struct perf_map *out)
{
	struct cursor cursor = cursor_over(record.body);
	*out = (struct perf_map){.mode = record.misc & PERF_MODE_MASK,
				 .executable = !(record.misc & PERF_MISC_MMAP_DATA)};
	out->pid = cursor_le32(&cursor);
	out->tid = cursor_le32(&cursor);
	out->start = cursor_le64(&cursor);
	out->size = cursor_le64(&cursor);
	out->offset = cursor_le64(&cursor);
	out->size = MIN_OF(out->size, UINT64_MAX - out->start);
	if (record.type == PERF_MMAP2) {
		struct bytes file = cursor_bytes(&cursor, 24);
		uint32_t protection = cursor_le32(&cursor);
		out->is_shared = cursor_le32(&cursor) & MAPPING_SHARED;
		if (cursor_failed(&cursor))
			return false;
		if (record.misc & PERF_MISC_MMAP_BUILD_ID) {
			out->build_id = bytes_head(bytes_skip(file, 4), file.data[0]);
		} else {
			out->device = load_le64(file.data);
			out->inode = load_le64(file.data + 8);
			out->inode_generation = load_le64(file.data + 16);
		}
		out->is_jit_code = protection & PROTECTION_SIMPLEPERF_JIT;
		// Some recorders leave the protection out.
		if (protection && !(protection & PROTECTION_EXECUTE) &&
		    out->mode != PERF_MODE_KERNEL)
			out->executable = false;
	}
	out->path = perf_text(cursor_rest(&cursor));
	return !cursor_failed(&cursor);
}

bool perf_parse_task(struct perf_record record, struct perf_task *out)
{
	struct cursor cursor = cursor_over(record.body);
	bool named = record.type == PERF_COMM;
	out->pid = cursor_le32(&cursor);
	out->parent_pid = named ? NO_ID : cursor_le32(&cursor);
	out->tid = cursor_le32(&cursor);
	out->parent_tid = named ? NO_ID : cursor_le32(&cursor);
	out->name = named ? perf_text(cursor_rest(&cursor)) : BYTES_LITERAL("");
	return !cursor_failed(&cursor);
}

bool perf_parse_kernel_symbol(struct perf_record record, struct perf_kernel_symbol *out)
{
	struct cursor cursor = cursor_over(record.body);
	out->start = cursor_le64(&cursor);
	out->size = cursor_le32(&cursor);
	out->is_bpf = cursor_le16(&cursor) == KSYMBOL_BPF;
	out->removed = cursor_le16(&cursor) & KSYMBOL_UNREGISTER;
	out->name = perf_text(cursor_rest(&cursor));
	return !cursor_failed(&cursor) && out->size <= UINT64_MAX - out->start;
}

bool perf_parse_loss(struct perf_record record, uint64_t *count_out)
{
	struct cursor cursor = cursor_over(record.body);
	take_if(&cursor, record.type == PERF_LOST);
	*count_out = cursor_le64(&cursor);
	return !cursor_failed(&cursor);
}

bool perf_parse_deferred_chain(struct perf_record record, uint64_t *cookie_out,
			       struct bytes *chain_out)
{
	struct cursor cursor = cursor_over(record.body);
	*cookie_out = cursor_le64(&cursor);
	*chain_out = take_array(&cursor, 8);
	return !cursor_failed(&cursor);
}
