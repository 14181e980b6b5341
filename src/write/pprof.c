#include "write/pprof.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "query/path_sort.h"
#include "write/exported_names.h"
#include "write/gzip.h"
#include "write/pprof_locations.h"
#include "write/pprof_order.h"

enum { GZIP_LEVEL = 3, PREFETCH_DISTANCE = 8 };

struct writer {
	const struct view *view;
	struct pprof_encoder encoder;
	struct pprof_locations locations;
	// The encoded labels of each origin, without a root frame and with one.
	struct map labels_of_origin;
	struct string_pool labels;
};

static void writer_deinit(struct writer *writer)
{
	pprof_locations_deinit(&writer->locations);
	map_deinit(&writer->labels_of_origin);
	string_pool_deinit(&writer->labels);
	pprof_encoder_deinit(&writer->encoder);
}

static const char *text_of(const struct view *view, uint32_t name)
{
	return (const char *)view->names[name].data;
}

// Pyroscope refuses a `-` in a type, and both it and Parca split their queries at `:`.
static void append_plain(struct buffer *out, const char *text)
{
	if (!*text || isdigit((unsigned char)*text))
		buffer_append_char(out, '_');
	for (; *text; text++)
		buffer_append_char(out, isascii(*text) && isalnum(*text) ? *text : '_');
}

// Where Go's profiles have a name for the same thing, servers know what to do with that.
static void spell_type(const struct view *view, struct buffer *name, struct buffer *unit)
{
	if (view_weighs_in_samples(view)) {
		append_plain(name, "samples");
		append_plain(unit, view->weight_scale == 1 ? "count" : PPROF_THOUSANDTHS_UNIT);
		return;
	}
	append_plain(name, view->quantity == QUANTITY_CPU_TIME	  ? "cpu"
			   : view->quantity == QUANTITY_WALL_TIME ? "wall"
								  : view->event);
	append_plain(unit, quantity_is_time(view->quantity) ? "nanoseconds" : view->unit);
	// The column of counts has that name.
	if (!strcmp(buffer_string(name), "samples"))
		buffer_append_char(name, '_');
}

static struct symfold_error *put_type(struct pprof_encoder *encoder, unsigned field,
				      const char *name, const char *unit)
{
	TRY(pprof_put_text(encoder, &encoder->message, PPROF_TYPE_NAME, name));
	TRY(pprof_put_text(encoder, &encoder->message, PPROF_TYPE_UNIT, unit));
	protobuf_put_message(&encoder->out, field, &encoder->message);
	return NULL;
}

static bool has_count_column(const struct view *view)
{
	return view->profile->has_counts && !view_weighs_in_samples(view);
}

static struct symfold_error *put_types(struct writer *writer)
{
	const struct view *view = writer->view;
	struct pprof_encoder *encoder = &writer->encoder;
	SCOPED_VALUE(buffer_deinit) struct buffer name_text = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer unit_text = {0};
	spell_type(view, &name_text, &unit_text);
	TRY(buffer_check(&name_text) ?: buffer_check(&unit_text));
	const char *name = buffer_string(&name_text), *unit = buffer_string(&unit_text);

	uint64_t period = 1;
	if (has_count_column(view)) {
		TRY(put_type(encoder, PPROF_SAMPLE_TYPE, "samples", "count"));
		period = MAX_OF(view->total / MAX_OF(view->sample_count, 1), 1);
	}
	TRY(put_type(encoder, PPROF_SAMPLE_TYPE, name, unit));
	TRY(put_type(encoder, PPROF_PERIOD_TYPE, name, unit));
	protobuf_put_number(&encoder->out, PPROF_PERIOD, MIN_OF(period, INT64_MAX));

	TRY(pprof_put_fact(encoder, PPROF_FACT_EVENT, name, view->event));
	TRY(pprof_put_fact(encoder, PPROF_FACT_QUANTITY, name,
			   pprof_quantity_words[view->quantity]));
	if (view->quantity == QUANTITY_COUNTER)
		TRY(pprof_put_fact(encoder, PPROF_FACT_UNIT, name, view->unit));
	return *view->meaning ? pprof_put_fact(encoder, PPROF_FACT_MEANING, name, view->meaning)
			      : NULL;
}

static const char *describe_roots(const struct view *view)
{
	bool are_threads = true, are_processes = true;
	VECTOR_FOR_EACH(row, &view->rows) {
		const struct profile_thread *thread = &view->profile->threads.items[row->thread];
		// A stack that filters have emptied would pass for one that was not recorded.
		if (row->root == NO_ID || !stack_table_get(view->stacks, row->stack).depth)
			return PPROF_ROOT_OTHER;
		struct bytes root = view_frame_name(view, row->root);
		are_threads &= is_root_named(root, view->names[thread->command]);
		are_processes &= is_root_named(
			root, view->names[thread->program_name ?: thread->process_name]);
	}
	return are_threads     ? PPROF_ROOT_THREAD
	       : are_processes ? PPROF_ROOT_PROCESS
			       : PPROF_ROOT_OTHER;
}

static struct symfold_error *put_label(struct pprof_encoder *encoder, const struct view *view,
				       const struct label *label)
{
	struct buffer *part = &encoder->part;
	const char *value = text_of(view, label->value);
	TRY(pprof_put_text(encoder, part, PPROF_LABEL_KEY, text_of(view, label->key)));
	if (label->is_number) {
		protobuf_put_number(part, PPROF_LABEL_NUMBER, (uint64_t)strtoll(value, NULL, 10));
		TRY(pprof_put_text(encoder, part, PPROF_LABEL_UNIT, text_of(view, label->unit)));
	} else {
		TRY(pprof_put_text(encoder, part, PPROF_LABEL_TEXT, value));
	}
	protobuf_put_message(&encoder->message, PPROF_SAMPLE_LABEL, part);
	return NULL;
}

// A row that came from pprof has such a label already.
static struct symfold_error *put_thread_label(struct writer *writer, struct label_set own,
					      const char *key, const char *value)
{
	struct pprof_encoder *encoder = &writer->encoder;
	for (size_t i = 0; i < own.count; i++) {
		if (bytes_is(writer->view->names[own.items[i].key], key))
			return NULL;
	}
	if (!*value)
		return NULL;
	TRY(pprof_put_text(encoder, &encoder->part, PPROF_LABEL_KEY, key));
	TRY(pprof_put_text(encoder, &encoder->part, PPROF_LABEL_TEXT, value));
	protobuf_put_message(&encoder->message, PPROF_SAMPLE_LABEL, &encoder->part);
	return NULL;
}

static struct symfold_error *encode_labels(struct writer *writer, const struct view_row *row)
{
	const struct view *view = writer->view;
	const struct profile_thread *thread = &view->profile->threads.items[row->thread];
	struct label_set own = view_row_labels(view, row);
	for (size_t i = 0; i < own.count; i++)
		TRY(put_label(&writer->encoder, view, &own.items[i]));
	// Folded text has no threads, though the profile makes one up for it.
	if (thread->pid == NO_ID && thread->tid == NO_ID && row->root == NO_ID)
		return NULL;
	char pid[16] = "", tid[16] = "";
	if (thread->pid != NO_ID)
		snprintf(pid, sizeof(pid), "%" PRIu32, thread->pid);
	if (thread->tid != NO_ID)
		snprintf(tid, sizeof(tid), "%" PRIu32, thread->tid);
	TRY(put_thread_label(writer, own, PPROF_PID_LABEL, pid));
	TRY(put_thread_label(writer, own, PPROF_TID_LABEL, tid));
	TRY(put_thread_label(writer, own, PPROF_PROCESS_LABEL,
			     text_of(view, thread->process_name)));
	if (thread->program_name != thread->process_name)
		TRY(put_thread_label(writer, own, PPROF_PROGRAM_LABEL,
				     text_of(view, thread->program_name)));
	return put_thread_label(writer, own, PPROF_THREAD_LABEL, text_of(view, thread->name));
}

// All rows of an origin have the same labels, so those are encoded once.
static struct symfold_error *put_labels(struct writer *writer, const struct view_row *row)
{
	struct buffer *message = &writer->encoder.message;
	uint64_t key = map_key(row->origin, row->root != NO_ID);
	uint32_t known = map_find_id(&writer->labels_of_origin, key);
	if (known != NO_ID) {
		buffer_append(message, string_pool_bytes(&writer->labels, known));
		return NULL;
	}
	size_t start = buffer_size(message);
	TRY(encode_labels(writer, row));
	TRY(string_pool_intern(&writer->labels, bytes_skip(buffer_bytes(message), start), &known));
	return map_set(&writer->labels_of_origin, key, known);
}

// Sorted rows lie scattered in memory, so each step from a row to its frames is asked for early.
static void prefetch_rows(const struct view *view, const struct pprof_order *sorted, size_t next)
{
	if (view->rows.count - next <= 3 * PREFETCH_DISTANCE)
		return;
	const uint32_t *order = sorted->rows + next;
	const struct view_row *rows = view->rows.items;
	__builtin_prefetch(&rows[order[3 * PREFETCH_DISTANCE]]);
	__builtin_prefetch(&rows[order[3 * PREFETCH_DISTANCE]].count);
	__builtin_prefetch(&view->stacks->ends.items[rows[order[2 * PREFETCH_DISTANCE]].stack]);
	struct stack stack = stack_table_get(view->stacks, rows[order[PREFETCH_DISTANCE]].stack);
	path_prefetch((struct path){.tail = stack.frames, .depth = (uint32_t)stack.depth + 1},
		      sorted->shared[next + PREFETCH_DISTANCE]);
}

static struct symfold_error *put_sample(struct writer *writer, const struct view_row *row,
					size_t shared)
{
	struct pprof_encoder *encoder = &writer->encoder;
	if (row->weight > INT64_MAX || row->count > INT64_MAX)
		return error_create(ERROR_LIMIT, "a weight is too large for pprof's 63 bits");
	TRY(pprof_locations_put_stack(&writer->locations, row, shared));
	if (has_count_column(writer->view))
		protobuf_put_varint(&encoder->part, row->count);
	protobuf_put_varint(&encoder->part, row->weight);
	protobuf_put_message(&encoder->message, PPROF_SAMPLE_VALUE, &encoder->part);
	TRY(put_labels(writer, row));
	protobuf_put_message(&encoder->out, PPROF_SAMPLE, &encoder->message);
	return NULL;
}

struct symfold_error *pprof_write(const struct view *view, struct monitor *monitor,
				  struct output *output)
{
	SCOPED_VALUE(writer_deinit) struct writer writer = {view};
	struct pprof_encoder *encoder = &writer.encoder;
	SCOPED_VALUE(pprof_order_deinit) struct pprof_order order = {0};
	TRY(pprof_order_find(view, monitor, &order));
	writer.locations = (struct pprof_locations){view, encoder, order.chosen_frame};
	TRY(put_types(&writer));
	TRY(pprof_put_fact(encoder, PPROF_FACT_ROOT, PPROF_SUBJECT_PROFILE, describe_roots(view)));
	for (size_t i = 0; i < view->rows.count; i++) {
		if (i % 4096 == 0)
			TRY(monitor_progress(monitor, "writing", i, view->rows.count));
		prefetch_rows(view, &order, i);
		TRY(put_sample(&writer, &view->rows.items[order.rows[i]], order.shared[i]));
	}
	TRY(pprof_locations_put_tables(&writer.locations));
	if (view->profile->start_unix_ns > 0)
		protobuf_put_number(&encoder->out, PPROF_TIME_NANOS,
				    saturating_add((uint64_t)view->profile->start_unix_ns,
						   (uint64_t)view->start_ns));
	protobuf_put_number(&encoder->out, PPROF_DURATION_NANOS,
			    (uint64_t)(view->end_ns - view->start_ns));
	for (uint32_t i = 0; i < string_pool_count(&encoder->strings); i++)
		protobuf_put_bytes(&encoder->out, PPROF_STRING,
				   string_pool_bytes(&encoder->strings, i));
	TRY(buffer_check(&encoder->out));
	return gzip_write(buffer_bytes(&encoder->out), GZIP_LEVEL, view->jobs, monitor, output);
}
