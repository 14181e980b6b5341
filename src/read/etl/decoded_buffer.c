#include "read/etl/decoded_buffer.h"

enum { SECONDS_PER_DAY = 86400 };

void decoded_buffer_deinit(struct decoded_buffer *decoded)
{
	vector_deinit(&decoded->steps);
	vector_deinit(&decoded->records);
	vector_deinit(&decoded->walks);
	vector_deinit(&decoded->memory);
}

size_t decoded_buffer_size(const struct decoded_buffer *decoded)
{
	return decoded->memory.count + decoded->steps.count * sizeof(*decoded->steps.items) +
	       decoded->records.count + decoded->walks.count * sizeof(*decoded->walks.items);
}

static bool is_padding(struct bytes rest)
{
	return rest.size >= 4 && load_le32(rest.data) == UINT32_MAX;
}

// A time that leaps a day, and lands past the header's end, would stretch the whole trace.
static bool is_wild(const struct etl_session *session, int64_t previous_ticks, int64_t ticks)
{
	return (__int128)ticks - previous_ticks >
		       session->clock.ticks_per_second * SECONDS_PER_DAY &&
	       etl_clock_ns(&session->clock, ticks) > session->logged_ns;
}

static struct symfold_error *keep(struct decoded_buffer *decoded, const struct etl_record *record,
				  struct bytes stored, bool decodes_walks)
{
	struct etl_step step = {record->ticks, decodes_walks && etl_is_stack_walk(record)};
	if (step.is_walk) {
		TRY(vector_reserve(&decoded->walks, 1));
		if (!stack_walk_parse(record, &decoded->walks.items[decoded->walks.count]))
			return NULL;
		decoded->walks.count++;
	} else {
		TRY(vector_append(&decoded->records, stored.data, stored.size));
	}
	return vector_push(&decoded->steps, step);
}

struct symfold_error *decoded_buffer_fill(struct decoded_buffer *decoded,
					  const struct etl_session *session,
					  const struct etl_buffer *buffer,
					  struct etl_selection selection, etl_bytes *packed)
{
	// A small buffer may stay open for long, so it must not keep the memory of a large one.
	if (decoded->memory.capacity / 4 > buffer->records_size)
		decoded_buffer_deinit(decoded);
	decoded->steps.count = decoded->records.count = decoded->walks.count = 0;
	TRY(etl_session_load(session, buffer, packed, &decoded->memory));
	struct bytes rest = bytes_of(decoded->memory.items, decoded->memory.count);
	struct etl_record record = {.ticks = buffer->first_ticks, .cpu = buffer->cpu};
	int64_t last_ticks = INT64_MIN;
	uint64_t count = 0;
	for (; rest.size; count++) {
		int64_t previous_ticks = record.ticks;
		size_t size = etl_record_parse(rest, &record);
		if (UNLIKELY(!size || is_wild(session, previous_ticks, record.ticks)))
			break;
		last_ticks = MAX_OF(last_ticks, record.ticks);
		if (record.code < selection.skip_from || record.code >= selection.skip_to)
			TRY(keep(decoded, &record, bytes_head(rest, size),
				 selection.decodes_walks));
		rest = bytes_skip(rest, size);
	}
	decoded->record_count = count;
	decoded->last_ticks = last_ticks;
	decoded->fault = NULL;
	if (buffer->compressed && decoded->memory.count < buffer->records_size)
		decoded->fault = "it cannot be decompressed";
	else if (rest.size && !is_padding(rest))
		decoded->fault = "a malformed event header";
	return NULL;
}
