#include "record/transcriber.h"

#include "record/encode.h"
#include "record/listing.h"
#include "symbols/find/kernel_facts.h"

void transcriber_deinit(struct transcriber *transcriber)
{
	for (size_t i = 0; i < ARRAY_LENGTH(transcriber->batches); i++)
		backlog_recycle(transcriber->backlog, TAKE(transcriber->batches[i]));
	vector_deinit(&transcriber->held);
	map_deinit(&transcriber->event_of_id);
	map_deinit(&transcriber->chosen_ids);
	map_deinit(&transcriber->lifetime_of_tid);
}

static struct record_layout layout_of(const struct transcriber *transcriber)
{
	return transcriber->counters->events->layout;
}

// A 32-bit process has another vdso than a 64-bit one.
static struct bytes vdso_build_id(struct transcriber *transcriber, const struct perf_map *map)
{
	struct identity *id = &transcriber->vdso_id;
	if ((map->start > UINT32_MAX) != (sizeof(void *) == 8))
		return BYTES_LITERAL("");
	if (!id->kind) {
		struct elf_probe probe;
		SCOPED(error_destroy)
		struct symfold_error *err = elf_probe_bytes(own_vdso(), &probe);
		*id = err ? *id : probe.id;
	}
	return bytes_of(id->bytes, id->size);
}

// The kernel gives none before Linux 5.12, for the vdso, or if the file's first page is not in
// memory; nor does /proc.
static void supply_build_id(struct transcriber *transcriber, uint8_t *start, struct binary *binary)
{
	struct perf_map map;
	if (!perf_parse_map(perf_record_at(start), &map) || map.build_id.size)
		return;
	if (binary)
		listing_set_build_id(start, binaries_build_id(transcriber->binaries, binary));
	else if (bytes_is(map.path, "[vdso]"))
		listing_set_build_id(start, vdso_build_id(transcriber, &map));
}

static struct symfold_error *transcribe(struct transcriber *transcriber, uint8_t *start,
					struct binary *binary)
{
	struct buffer *out = &transcriber->writer->records;
	if (load_le32(start) == PERF_MMAP2)
		supply_build_id(transcriber, start, binary);
	struct perf_record record = perf_record_at(start);
	if (record.type == PERF_SAMPLE) {
		transcriber->sample_count++;
		return chains_encode_sample(transcriber->chains, record, out);
	}
	uint64_t lost_count;
	if ((record.type == PERF_LOST || record.type == PERF_LOST_SAMPLES) &&
	    perf_parse_loss(record, &lost_count))
		transcriber->lost_count += lost_count;
	transcriber->throttle_count += record.type == PERF_THROTTLE;
	buffer_append(out, bytes_of(start, perf_record_size(start)));
	return buffer_check(out) ?: chains_follow(transcriber->chains, record, binary);
}

struct symfold_error *transcriber_take_listing(struct transcriber *transcriber,
					       struct buffer *records)
{
	for (size_t offset = 0; offset < buffer_size(records);) {
		uint8_t *start = (uint8_t *)records->text.items + offset;
		struct perf_map map;
		struct binary *binary = NULL;
		if (load_le32(start) == PERF_MMAP2 && perf_parse_map(perf_record_at(start), &map))
			TRY(binaries_hold(transcriber->binaries, &map, 0, &binary));
		TRY(transcribe(transcriber, start, binary));
		offset += perf_record_size(start);
	}
	return NULL;
}

static struct symfold_error *index_ids(struct transcriber *transcriber)
{
	const struct event_set *events = transcriber->counters->events;
	for (size_t i = 0; i < events->list.count; i++) {
		VECTOR_FOR_EACH(id, &events->list.items[i].ids)
			TRY(map_set(&transcriber->event_of_id, *id, i));
	}
	return NULL;
}

// Of the openings of one event that follow a thread on a CPU, the first to speak is heard.
static struct symfold_error *check_repeat(struct transcriber *transcriber, const uint8_t *start,
					  bool *is_repeat_out)
{
	struct perf_record record = perf_record_at(start);
	struct record_origin origin = layout_origin(layout_of(transcriber), start);
	// A ring reports its losses once, and the methods are the recorder's own.
	if (record.type == PERF_LOST || record.type == PERF_KSYMBOL)
		return NULL;
	uint64_t *slot;
	uint64_t thread =
		map_key(origin.tid, map_find_id(&transcriber->lifetime_of_tid, origin.tid));
	uint64_t source = map_key(origin.cpu, map_find_id(&transcriber->event_of_id, origin.id));
	TRY(map_slot(&transcriber->chosen_ids, hash_pair(thread, source), &slot));
	*slot = *slot ?: origin.id;
	*is_repeat_out = *slot != origin.id;
	struct perf_task task;
	if (*is_repeat_out || record.type != PERF_FORK || !perf_parse_task(record, &task))
		return NULL;
	// A thread that gets the id of an earlier one may have inherited from others.
	TRY(map_slot(&transcriber->lifetime_of_tid, task.tid, &slot));
	++*slot;
	return NULL;
}

static int compare_held(const void *a_pointer, const void *b_pointer)
{
	const struct held_record *a = a_pointer, *b = b_pointer;
	return COMPARE(a->time, b->time) ?: COMPARE(a->arrival, b->arrival);
}

static struct symfold_error *release_until(struct transcriber *transcriber, uint64_t time)
{
	__auto_type held = &transcriber->held;
	vector_sort(held, compare_held);
	size_t count = VECTOR_PARTITION(record, held, record->time <= time);
	for (size_t i = 0; i < count; i++) {
		bool is_repeat = false;
		if (transcriber->counters->may_repeat)
			TRY(check_repeat(transcriber, held->items[i].start, &is_repeat));
		if (!is_repeat)
			TRY(transcribe(transcriber, held->items[i].start, held->items[i].binary));
	}
	held->count -= count;
	if (count)
		memmove(held->items, held->items + count, held->count * sizeof(*held->items));
	return NULL;
}

static struct symfold_error *take_batch(struct transcriber *transcriber, struct record_batch *batch)
{
	uint64_t complete_until = transcriber->newest_time;
	transcriber->batches[1] = batch;
	VECTOR_FOR_EACH(entry, &batch->entries) {
		uint8_t *start = (uint8_t *)batch->bytes.text.items + entry->offset;
		struct held_record record = {
			.time = layout_origin(layout_of(transcriber), start).time,
			.arrival = transcriber->arrival_count++,
			.start = start,
			.binary = entry->binary,
		};
		transcriber->newest_time = MAX_OF(transcriber->newest_time, record.time);
		TRY(vector_push(&transcriber->held, record));
	}
	TRY(release_until(transcriber, complete_until));
	backlog_recycle(transcriber->backlog, transcriber->batches[0]);
	transcriber->batches[0] = TAKE(transcriber->batches[1]);
	binaries_make_room(transcriber->binaries);
	return file_writer_flush_if_due(transcriber->writer);
}

// The kernel reports a loss with the next record that fits, so the last ones go unreported.
static void add_last_losses(struct transcriber *transcriber)
{
	uint64_t total = counters_lost(transcriber->counters);
	if (total <= transcriber->lost_count)
		return;
	struct buffer *out = &transcriber->writer->records;
	uint64_t id = transcriber->counters->events->list.items[0].ids.items[0];
	size_t start = encode_record_begin(out, PERF_LOST, 0);
	encode_u64(out, id);
	encode_u64(out, total - transcriber->lost_count);
	encode_trailer(
		out, layout_of(transcriber), NO_ID,
		(struct record_origin){.tid = NO_ID, .time = transcriber->newest_time, .id = id});
	encode_record_end(out, start);
	transcriber->lost_count = total;
}

struct symfold_error *transcriber_run(struct transcriber *transcriber)
{
	if (transcriber->counters->may_repeat)
		TRY(index_ids(transcriber));
	for (struct record_batch *batch; (batch = backlog_take(transcriber->backlog));)
		TRY(take_batch(transcriber, batch));
	TRY(release_until(transcriber, UINT64_MAX));
	add_last_losses(transcriber);
	return NULL;
}
