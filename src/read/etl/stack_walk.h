// One of the kernel's stack records, decoded: half of an event's stack, a key that stands for such
// a half, or the definition of a key.
#ifndef SYMFOLD_READ_ETL_STACK_WALK_H
#define SYMFOLD_READ_ETL_STACK_WALK_H

#include "read/etl/fragments.h"
#include "read/etl/record.h"

// The event that a stack belongs to.
struct stack_owner {
	int64_t ticks;
	uint32_t pid, tid;
	uint16_t cpu;
};

struct stack_walk {
	uint32_t code;
	struct stack_owner owner;
	uint64_t key;
	struct raw_fragment addresses; // borrowed from the record
};

static inline bool etl_is_stack_walk(const struct etl_record *record)
{
	return record->code == ETL_STACK ||
	       (record->code >= ETL_STACK_KEY_DELETE && record->code <= ETL_STACK_USER_KEY);
}

// False if the record is too short.
static inline bool stack_walk_parse(const struct etl_record *record, struct stack_walk *out)
{
	struct cursor cursor = cursor_over(record->payload);
	*out = (struct stack_walk){.code = record->code, .owner.cpu = record->cpu};
	if (record->code != ETL_STACK_KEY_DELETE && record->code != ETL_STACK_KEY_RUNDOWN) {
		out->owner.ticks = (int64_t)cursor_le64(&cursor);
		out->owner.pid = cursor_le32(&cursor);
		out->owner.tid = cursor_le32(&cursor);
	}
	if (record->code != ETL_STACK)
		out->key = cursor_pointer(&cursor, record->pointer_size);
	if (cursor_left(&cursor))
		raw_fragment_init(&out->addresses, cursor_rest(&cursor), record->pointer_size);
	return !cursor_failed(&cursor);
}

#endif
