#include "write/pieces.h"

#include "base/lookahead.h"

enum { SLOTS_PER_JOB = 3 };

struct slot {
	size_t piece;
	struct buffer bytes;
};

struct writer {
	piece_maker *make;
	void *context;
	VECTOR(struct slot) slots;
	struct lookahead *lookahead;
};

static void writer_deinit(struct writer *writer)
{
	lookahead_destroy(writer->lookahead);
	VECTOR_FOR_EACH(slot, &writer->slots)
		buffer_deinit(&slot->bytes);
	vector_deinit(&writer->slots);
}

static struct symfold_error *make_piece(void *context, size_t index)
{
	const struct writer *writer = context;
	struct slot *slot = &writer->slots.items[index];
	// The slots share cache lines, so the buffer grows in a copy.
	struct buffer bytes = slot->bytes;
	buffer_clear(&bytes);
	struct symfold_error *err = writer->make(writer->context, slot->piece, &bytes);
	slot->bytes = bytes;
	return err ?: buffer_check(&bytes);
}

struct symfold_error *pieces_write(unsigned jobs, size_t count, piece_maker *make, void *context,
				   struct output *output)
{
	SCOPED_VALUE(writer_deinit) struct writer writer = {.make = make, .context = context};
	jobs = workers_count(jobs);
	TRY(vector_resize(&writer.slots, jobs > 1 ? SLOTS_PER_JOB * jobs : 1));
	TRY(lookahead_create(jobs, writer.slots.count, make_piece, &writer, &writer.lookahead));
	for (size_t written = 0, submitted = 0; written < count; written++) {
		uint32_t slot;
		while (submitted < count &&
		       (slot = lookahead_free_slot(writer.lookahead)) != NO_ID) {
			writer.slots.items[slot].piece = submitted++;
			lookahead_submit(writer.lookahead);
		}
		TRY(lookahead_take(writer.lookahead, &slot));
		output_write(output, buffer_bytes(&writer.slots.items[slot].bytes));
		TRY(output_check(output));
	}
	return NULL;
}
