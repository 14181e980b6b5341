#include "read/jfr/jfr.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/lookahead.h"
#include "read/jfr/translator.h"

#define COLLECTION_ADVICE                                                                          \
	"If a collection ran, record it with `-XX:StartFlightRecording` or async-profiler's "      \
	"`--jfrsync`."

static const struct runtime_advice advice = {
	.collections = {"jdk.GarbageCollection", COLLECTION_ADVICE},
	.pauses = {"jdk.GCPhasePause", COLLECTION_ADVICE},
	.allocations = {"jdk.ObjectAllocationSample",
			"Record with JDK 16 or later, or with async-profiler's `--alloc`."},
	.compilations = {".NET compilation",
			 "`symfold events --type jdk.Compilation` lists those of a JVM."},
};

// Chunks stand alone, so other threads load them and decode their stacks while this one gives the
// events of an earlier chunk. That is about half of the work, so more than a few would only wait.
enum { MOST_CHUNKS_AHEAD = 8, LARGEST_COPY_BYTES = 32 << 20 };

struct slot {
	uint64_t offset; // in the file
	bool is_last;
	struct jfr_header header;
	struct bytes bytes;
	VECTOR(uint8_t) copy;
	u64_vector stacked_types;
	struct jfr_chunk chunk;
	struct jfr_stack_pool pool;
};

struct file {
	struct input *input;
	struct trace *trace;
	struct jfr_translator *translator;
	struct lookahead *lookahead;
	VECTOR(struct slot) slots;
	uint64_t chunks_read;
	bool last_was_finished, has_ended;
};

static void file_deinit(struct file *file)
{
	lookahead_destroy(file->lookahead);
	jfr_translator_destroy(file->translator);
	VECTOR_FOR_EACH(slot, &file->slots) {
		vector_deinit(&slot->copy);
		vector_deinit(&slot->stacked_types);
		jfr_chunk_deinit(&slot->chunk);
		jfr_stack_pool_deinit(&slot->pool);
	}
	vector_deinit(&file->slots);
}

static bool probe(struct bytes head)
{
	return bytes_equal(bytes_head(head, JFR_MAGIC.size), JFR_MAGIC);
}

// Why the chunk is partial, as the end of a sentence about it; empty if it is not.
static void describe_loss(const struct jfr_chunk *chunk, size_t bytes_at_hand, struct buffer *out)
{
	if (!chunk->header.is_finished)
		buffer_append_string(out,
				     "was not finished, as when its JVM is killed or still runs");
	else if (bytes_at_hand < chunk->header.size)
		buffer_printf(out, "is cut short, at %zu of its %" PRIu64 " bytes", bytes_at_hand,
			      chunk->header.size);
	else if (chunk->is_partial)
		buffer_printf(out, "has a damaged record at offset %zu", chunk->bytes.size);
}

static struct symfold_error *load_chunk(void *context, size_t index)
{
	struct slot *slot = &((struct file *)context)->slots.items[index];
	TRY(jfr_chunk_load(&slot->chunk, &slot->header, slot->bytes));
	TRY(jfr_stack_pool_start(&slot->pool, &slot->chunk));
	return jfr_stack_pool_prepare(&slot->pool, &slot->stacked_types);
}

// A chunk that cannot be read fails the file only if no other chunk can be.
static struct symfold_error *translate_oldest(struct file *file)
{
	uint32_t index;
	SCOPED(error_destroy) struct symfold_error *err = lookahead_take(file->lookahead, &index);
	if (err && !error_is(err, ERROR_DAMAGED))
		return TAKE(err);
	struct slot *slot = &file->slots.items[index];
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	buffer_printf(&text, "the chunk at byte %" PRIu64 " ", slot->offset);
	describe_loss(&slot->chunk, slot->bytes.size, &text);
	if (err)
		buffer_printf(&text, "%scannot be read: %s", slot->chunk.is_partial ? ", and " : "",
			      error_message(err));
	else
		buffer_append_string(&text, "; only what came before was read");
	TRY(buffer_check(&text));
	if (err && slot->is_last && !file->chunks_read)
		return error_create(ERROR_DAMAGED, "%s", buffer_string(&text));
	if (slot->is_last && (!slot->header.is_finished || slot->bytes.size < slot->header.size))
		trace_report_cut(file->trace, "%s", buffer_string(&text));
	else if (err || slot->chunk.is_partial)
		trace_report_damage(file->trace, "%s", buffer_string(&text));
	if (err)
		return NULL;
	file->chunks_read++;
	return jfr_translate_chunk(file->translator, &slot->pool);
}

static struct symfold_error *translate_pending(struct file *file)
{
	while (lookahead_pending(file->lookahead))
		TRY(translate_oldest(file));
	return NULL;
}

// `bytes` are valid only during the call.
static struct symfold_error *read_chunk(struct file *file, const struct jfr_header *header,
					struct bytes bytes, bool is_last)
{
	if (lookahead_free_slot(file->lookahead) == NO_ID)
		TRY(translate_oldest(file));
	struct slot *slot = &file->slots.items[lookahead_free_slot(file->lookahead)];
	slot->offset = input_offset(file->input);
	slot->is_last = is_last;
	slot->header = *header;
	slot->bytes = bytes;
	const u64_vector *types = jfr_translator_stacked_types(file->translator);
	slot->stacked_types.count = slot->copy.count = 0;
	TRY(vector_append(&slot->stacked_types, types->items, types->count));
	// Only the first chunk tells whose stacks are needed, so nothing is read ahead of it.
	bool reads_on =
		file->chunks_read && file->slots.count > 1 && bytes.size <= LARGEST_COPY_BYTES;
	if (reads_on) {
		TRY(vector_append(&slot->copy, bytes.data, bytes.size));
		slot->bytes.data = slot->copy.items;
	}
	lookahead_submit(file->lookahead);
	if (reads_on)
		return NULL;
	return translate_pending(file);
}

// For what is left when no whole header follows.
static struct symfold_error *read_tail(struct file *file, struct bytes head)
{
	uint64_t offset = input_offset(file->input);
	bool is_cut = head.size &&
		      bytes_common_prefix(head, JFR_MAGIC) >= MIN_OF(head.size, JFR_MAGIC.size);
	file->has_ended = true;
	TRY(translate_pending(file));
	if (!offset)
		return is_cut ? error_create(ERROR_TRUNCATED, "it is cut short, within its header")
			      : error_create(ERROR_UNSUPPORTED, "not a Java Flight Recorder file");
	if (is_cut) {
		trace_report_cut(file->trace,
				 "the chunk at byte %" PRIu64 " is cut short, within its header",
				 offset);
		return NULL;
	}
	TRY(input_skip(file->input, UINT64_MAX));
	// A recorder writes on past the size that it last put in the header.
	if (file->last_was_finished)
		reader_report_stray_bytes(file->trace, "the recording",
					  input_offset(file->input) - offset);
	return NULL;
}

static struct symfold_error *read_next(struct file *file)
{
	struct bytes window;
	struct jfr_header header;
	TRY(input_peek(file->input, JFR_HEADER_BYTES, &window));
	if (window.size < JFR_HEADER_BYTES || !probe(window))
		return read_tail(file, window);
	SCOPED(error_destroy) struct symfold_error *err = jfr_header_parse(window, &header);
	if (err)
		return translate_pending(file) ?: TAKE(err);
	file->last_was_finished = header.is_finished;
	size_t size =
		MAX_OF(MIN_OF(header.size, LIMIT_JFR_CHUNK_BYTES + UINT64_C(1)), JFR_HEADER_BYTES);
	TRY(input_peek(file->input, size + JFR_MAGIC.size, &window));
	struct bytes bytes = bytes_head(window, size);
	if (bytes.size > LIMIT_JFR_CHUNK_BYTES)
		return translate_pending(file)
			       ?: error_create(ERROR_LIMIT,
					       "a chunk is larger than the limit of %u GiB",
					       LIMIT_JFR_CHUNK_BYTES >> 30);
	TRY(read_chunk(file, &header, bytes, !probe(bytes_skip(window, size))));
	input_consume(file->input, bytes.size);
	return NULL;
}

static struct symfold_error *read_jfr(const struct reading *reading)
{
	struct trace *trace = reading->trace;
	SCOPED_VALUE(file_deinit) struct file file = {.input = reading->inputs[0], .trace = trace};
	trace->advice = &advice;
	trace->measures_waits = true;
	TRY(jfr_translator_create(trace, reading->sink, &file.translator));
	size_t slot_count = MIN_OF(3 * workers_count(reading->jobs) - 2, MOST_CHUNKS_AHEAD);
	TRY(vector_resize(&file.slots, slot_count));
	TRY(lookahead_create(reading->jobs, slot_count, load_chunk, &file, &file.lookahead));
	while (!file.has_ended)
		TRY(read_next(&file));
	if (!file.chunks_read)
		return error_create(ERROR_DAMAGED, "none of its chunks can be read");
	jfr_translator_report(file.translator);
	return NULL;
}

const struct reader jfr_reader = {
	.name = "jfr",
	.probe = probe,
	.read = read_jfr,
	.is_irreplaceable = true,
	.gives_sums = true,
	.measures_waits = true,
};
