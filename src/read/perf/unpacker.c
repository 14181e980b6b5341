#include "read/perf/unpacker.h"

#include <zstd.h>

#include "base/decompress.h"
#include "base/relay.h"
#include "base/vector.h"

// A slot carries about so much to the second thread, and at most so much back. What does not fit
// joins a backlog there, and while that is long the slots go out empty.
enum { PACKED_BYTES = 32 << 10, UNPACKED_BYTES = 512 << 10, MOST_BACKLOG_BYTES = 128 << 10 };
enum { LARGEST_RECORD_BYTES = UINT16_MAX };

typedef VECTOR(uint8_t) byte_vector;

// Its bytes follow it.
struct part {
	uint64_t offset;
	uint32_t size, is_packed;
};

struct slot {
	byte_vector parts, records;
	size_t backlog_bytes;
	struct perf_unpacking_damage damage;
	struct symfold_error *err; // like the damage, it comes after the records
	char padding[RELAY_PADDING_BYTES];
};

struct perf_unpacker {
	perf_unpacked_taker *take;
	void *context;
	struct relay *relay;
	size_t filling;
	struct perf_unpacking_damage damage;
	struct slot slots[RELAY_SLOTS];

	// For whichever thread unpacks.
	ZSTD_DCtx *zstd;
	byte_vector backlog;
	size_t used_of_payload; // of the backlog's first part
	byte_vector fragment;	// the start of a record
	uint64_t packed_total, unpacked_total;
	bool has_stopped;
};

// Moves what follows the last whole record, from `start` on, to the fragment.
static struct symfold_error *cut_fragment(struct perf_unpacker *unpacker, struct slot *slot,
					  size_t start)
{
	struct bytes rest = bytes_skip(bytes_of(slot->records.items, slot->records.count), start);
	for (struct perf_record record; perf_record_in(rest, &record);)
		rest = bytes_skip(rest, perf_record_bytes(record).size);
	if (rest.size >= PERF_RECORD_HEADER_BYTES &&
	    perf_record_size(rest.data) < PERF_RECORD_HEADER_BYTES)
		slot->damage.cause = "a compressed record has an impossible size";
	slot->records.count -= rest.size;
	unpacker->fragment.count = 0;
	return vector_append(&unpacker->fragment, rest.data, rest.size);
}

// False if the data is damaged. A call that fails does not say how much it wrote, so each call
// either decodes a block or copies one out. Then all before the damage is kept, wherever slots end.
static bool decompress(ZSTD_DCtx *zstd, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
	for (;;) {
		ZSTD_inBuffer no_input = {in->src, in->pos, in->pos};
		if (ZSTD_isError(ZSTD_decompressStream(zstd, out, &no_input)))
			return false;
		if (out->pos == out->size || in->pos == in->size)
			return true;
		ZSTD_outBuffer no_room = {out->dst, out->pos, out->pos};
		if (ZSTD_isError(ZSTD_decompressStream(zstd, &no_room, in)))
			return false;
	}
}

// Goes on until the payload is done or the slot is full.
static struct symfold_error *unpack_payload(struct perf_unpacker *unpacker, struct slot *slot,
					    struct bytes payload, bool *is_done_out)
{
	size_t start = slot->records.count;
	TRY(vector_append(&slot->records, unpacker->fragment.items, unpacker->fragment.count));
	ZSTD_inBuffer in = {payload.data, payload.size, unpacker->used_of_payload};
	ZSTD_outBuffer out = {slot->records.items, UNPACKED_BYTES, slot->records.count};
	bool failed = !decompress(unpacker->zstd, &in, &out);
	*is_done_out = out.pos < out.size;
	unpacker->packed_total += in.pos - unpacker->used_of_payload;
	unpacker->unpacked_total += out.pos - slot->records.count;
	unpacker->used_of_payload = *is_done_out ? 0 : in.pos;
	slot->records.count = out.pos;
	if (failed)
		slot->damage.cause = "the compressed records are damaged";
	TRY(cut_fragment(unpacker, slot, start));
	return decompress_check_expansion(unpacker->packed_total, unpacker->unpacked_total);
}

static struct symfold_error *work_off_backlog(struct perf_unpacker *unpacker, struct slot *slot)
{
	byte_vector *backlog = &unpacker->backlog;
	TRY(vector_append(backlog, slot->parts.items, slot->parts.count));
	TRY(vector_reserve(&slot->records, UNPACKED_BYTES));
	struct bytes rest = bytes_of(backlog->items, backlog->count);
	while (rest.size && !slot->damage.cause &&
	       slot->records.count + LARGEST_RECORD_BYTES < UNPACKED_BYTES) {
		struct part part;
		memcpy(&part, rest.data, sizeof(part));
		struct bytes bytes = bytes_of(rest.data + sizeof(part), part.size);
		bool is_done = true;
		slot->damage.offset = part.offset;
		TRY(part.is_packed ? unpack_payload(unpacker, slot, bytes, &is_done)
				   : vector_append(&slot->records, bytes.data, bytes.size));
		if (is_done)
			rest = bytes_skip(rest, sizeof(part) + part.size);
	}
	if (rest.size)
		memmove(backlog->items, rest.data, rest.size);
	backlog->count = rest.size;
	return NULL;
}

static struct symfold_error *fill_slot(void *context, size_t index)
{
	struct perf_unpacker *unpacker = context;
	struct slot *slot = &unpacker->slots[index];
	if (!unpacker->has_stopped)
		slot->err = work_off_backlog(unpacker, slot);
	unpacker->has_stopped |= slot->err || slot->damage.cause;
	if (unpacker->has_stopped)
		unpacker->backlog.count = 0;
	slot->backlog_bytes = unpacker->backlog.count;
	return NULL;
}

DEFINE_SCOPED(perf_unpacker_destroy, struct perf_unpacker)

struct symfold_error *perf_unpacker_create(unsigned jobs, perf_unpacked_taker *take, void *context,
					   struct perf_unpacker **out)
{
	SCOPED(perf_unpacker_destroy) struct perf_unpacker *unpacker = NULL;
	TRY(ALLOCATE(unpacker, 1));
	unpacker->take = take;
	unpacker->context = context;
	unpacker->zstd = ZSTD_createDCtx();
	if (!unpacker->zstd)
		return error_no_memory();
	TRY(relay_create(jobs, RELAY_SLOTS, fill_slot, unpacker, &unpacker->relay));
	*out = TAKE(unpacker);
	return NULL;
}

void perf_unpacker_destroy(struct perf_unpacker *unpacker)
{
	if (!unpacker)
		return;
	relay_destroy(unpacker->relay);
	for (struct slot *slot = unpacker->slots; slot < unpacker->slots + RELAY_SLOTS; slot++) {
		vector_deinit(&slot->parts);
		vector_deinit(&slot->records);
		error_destroy(slot->err);
	}
	ZSTD_freeDCtx(unpacker->zstd);
	vector_deinit(&unpacker->backlog);
	vector_deinit(&unpacker->fragment);
	free(unpacker);
}

// Leaves the slot empty.
static struct symfold_error *give_back(struct perf_unpacker *unpacker, struct slot *slot)
{
	struct bytes records = bytes_of(slot->records.items, slot->records.count);
	slot->parts.count = slot->records.count = slot->backlog_bytes = 0;
	if (slot->damage.cause)
		unpacker->damage = slot->damage;
	return unpacker->take(unpacker->context, records) ?: TAKE(slot->err);
}

// Sends one slot out, and gives back the one that takes its place.
static struct symfold_error *exchange_slot(struct perf_unpacker *unpacker, size_t *backlog_out)
{
	TRY(relay_pass(unpacker->relay, &unpacker->filling));
	struct slot *slot = &unpacker->slots[unpacker->filling];
	*backlog_out = slot->backlog_bytes;
	return give_back(unpacker, slot);
}

static struct symfold_error *add_part(struct perf_unpacker *unpacker, struct part part,
				      const uint8_t *bytes)
{
	byte_vector *parts = &unpacker->slots[unpacker->filling].parts;
	TRY(vector_append(parts, &part, sizeof(part)));
	TRY(vector_append(parts, bytes, part.size));
	if (parts->count < PACKED_BYTES)
		return NULL;
	size_t backlog_bytes;
	do
		TRY(exchange_slot(unpacker, &backlog_bytes));
	while (backlog_bytes > MOST_BACKLOG_BYTES);
	return NULL;
}

struct symfold_error *perf_unpacker_add_payload(struct perf_unpacker *unpacker,
						struct bytes payload, uint64_t offset)
{
	return add_part(unpacker, (struct part){offset, (uint32_t)payload.size, .is_packed = true},
			payload.data);
}

struct symfold_error *perf_unpacker_add_plain(struct perf_unpacker *unpacker,
					      struct perf_record record)
{
	struct bytes whole = perf_record_bytes(record);
	return add_part(unpacker, (struct part){.size = (uint32_t)whole.size}, whole.data);
}

struct symfold_error *perf_unpacker_drain(struct perf_unpacker *unpacker)
{
	size_t backlog_bytes;
	do {
		do
			TRY(exchange_slot(unpacker, &backlog_bytes));
		while (backlog_bytes);
		TRY(relay_wait(unpacker->relay));
		for (size_t i = 1; i < RELAY_SLOTS; i++)
			TRY(give_back(unpacker,
				      &unpacker->slots[(unpacker->filling + i) % RELAY_SLOTS]));
	} while (unpacker->backlog.count);
	return NULL;
}

struct perf_unpacking_damage perf_unpacker_damage(const struct perf_unpacker *unpacker)
{
	return unpacker->damage;
}

bool perf_unpacker_has_fragment(const struct perf_unpacker *unpacker)
{
	return unpacker->fragment.count;
}
