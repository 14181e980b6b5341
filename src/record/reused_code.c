#include "record/reused_code.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "record/encode.h"

// So that a record's size fits its 16 bits.
enum { LONGEST_NAME_BYTES = 60000 };

static void watched_map_deinit(struct watched_map *map)
{
	jit_methods_deinit(&map->methods);
	range_map_deinit(&map->in_trace);
}

void reused_code_deinit(struct reused_code *code)
{
	VECTOR_FOR_EACH(map, &code->maps)
		watched_map_deinit(map);
	vector_deinit(&code->maps);
	map_deinit(&code->watched_pids);
}

struct symfold_error *reused_code_watch(struct reused_code *code, uint32_t pid,
					int64_t began_unix_ns)
{
	if (map_find(&code->watched_pids, pid))
		return NULL;
	TRY(map_set(&code->watched_pids, pid, 0));
	TRY(vector_push(&code->maps, (struct watched_map){.tail = {pid, began_unix_ns}}));
	struct watched_map *map = vector_last(&code->maps);
	TRY(map_tail_read(&map->tail, &map->methods));
	TRY(jit_methods_place(&map->methods));
	code->last_look_ns = code->last_look_ns ?: (uint64_t)clock_now_ns(CLOCK_MONOTONIC);
	return NULL;
}

// The range's value is the method.
static struct symfold_error *add_record(const struct reused_code *code, struct watched_map *map,
					struct range range, struct buffer *out)
{
	TRY(jit_methods_spell(&map->methods, range.value));
	size_t start = encode_record_begin(out, PERF_KSYMBOL, PERF_MODE_USER);
	encode_u64(out, range.start);
	encode_u32(out, (uint32_t)MIN_OF(range.end - range.start, UINT32_MAX));
	encode_u32(out, 0); // no type and no flags
	encode_text(out, bytes_head(map->methods.list.items[range.value].name, LONGEST_NAME_BYTES));
	encode_trailer(out, code->layout, map->tail.pid,
		       (struct record_origin){.tid = map->tail.pid, .time = code->last_look_ns});
	encode_record_end(out, start);
	return buffer_check(out) ?: range_map_set(&map->in_trace, range);
}

// A reader gives the samples that no method covers to the next method at their address. So a method
// that is written just before the one that replaces it gets all its earlier samples.
static struct symfold_error *place(const struct reused_code *code, struct watched_map *map,
				   uint32_t id, struct buffer *out)
{
	const struct jit_method *method = &map->methods.list.items[id];
	struct range whole = {method->start, method->end, id};
	struct range_map *latest = &map->methods.latest;
	bool replaces = range_map_overlaps(&map->in_trace, whole.start, whole.end);
	for (const struct range *old = range_map_next(latest, whole.start);
	     old && old->start < whole.end; old = range_map_next(latest, old->end)) {
		struct range shared = {MAX_OF(old->start, whole.start), MIN_OF(old->end, whole.end),
				       old->value};
		bool differ;
		TRY(jit_methods_differ(&map->methods, old->value, id, &differ));
		if (!differ || range_map_overlaps(&map->in_trace, shared.start, shared.end))
			continue;
		TRY(add_record(code, map, shared, out));
		replaces = true;
	}
	if (replaces)
		TRY(add_record(code, map, whole, out));
	return range_map_set(latest, whole);
}

// Where code was replaced before the watch began, only the last method can have run since.
static struct symfold_error *settle_earlier_reuse(const struct reused_code *code,
						  struct watched_map *map, struct buffer *out)
{
	struct jit_methods *methods = &map->methods;
	if (!range_map_next(&methods->reused, 0))
		return NULL;
	for (const struct range *last = range_map_next(&methods->latest, 0); last;
	     last = range_map_next(&methods->latest, last->end)) {
		if (range_map_overlaps(&methods->reused, last->start, last->end))
			TRY(add_record(code, map, *last, out));
	}
	return range_map_clear(&methods->reused, 0, UINT64_MAX);
}

static struct symfold_error *look_at(const struct reused_code *code, struct watched_map *map,
				     struct buffer *out)
{
	uint32_t known = (uint32_t)map->methods.list.count;
	TRY(map_tail_read(&map->tail, &map->methods));
	// A JVM lists all its methods again each time, which does not show when they changed.
	if (map->tail.was_begun_anew)
		TRY(range_map_clear(&map->methods.latest, 0, UINT64_MAX));
	TRY(settle_earlier_reuse(code, map, out));
	for (uint32_t id = known; id < map->methods.list.count; id++)
		TRY(place(code, map, id, out));
	return NULL;
}

struct symfold_error *reused_code_look(struct reused_code *code, struct buffer *out)
{
	uint64_t now_ns = (uint64_t)clock_now_ns(CLOCK_MONOTONIC);
	for (size_t i = code->maps.count; i--;) {
		struct watched_map *map = &code->maps.items[i];
		bool has_ended = kill((pid_t)map->tail.pid, 0) && errno == ESRCH;
		TRY(look_at(code, map, out));
		if (!has_ended)
			continue;
		map_remove(&code->watched_pids, map->tail.pid);
		watched_map_deinit(map);
		*map = code->maps.items[--code->maps.count];
	}
	code->last_look_ns = now_ns;
	return NULL;
}
