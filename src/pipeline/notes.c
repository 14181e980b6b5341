#include "pipeline/notes.h"

#include <inttypes.h>

enum { MOST_LISTED_EVENTS = 6, MOST_LISTED_MODULES = 3, UNNAMED_PERCENT = 1 };
// The ends of stacks lie too far apart for the processor to fetch them ahead by itself.
enum { PREFETCH_DISTANCE = 24 };
// perf saves no more of a stack than this.
enum { TRUNCATED_PERCENT = 1, LARGEST_STACK_SIZE = 65528 };

// Lists the types that have samples but `except`, or with `records` those that are not sampled.
static void list_events(struct buffer *list, const struct collector *collector, uint32_t except,
			bool records)
{
	size_t count = 0;
	for (uint32_t id = 0; id < collector->trace->types.count; id++) {
		if (records ? collector->trace->types.items[id].sampled
			    : id == except || !collector_type_samples(collector, id))
			continue;
		if (count++ < MOST_LISTED_EVENTS)
			buffer_printf(list, "%s%s", count > 1 ? ", " : "",
				      collector->trace->types.items[id].name);
	}
	if (count > MOST_LISTED_EVENTS)
		buffer_printf(list, " and %zu more", count - MOST_LISTED_EVENTS);
}

struct symfold_error *notes_refuse_event(const struct collector *collector, struct bytes name)
{
	SCOPED_VALUE(buffer_deinit) struct buffer copy = {0};
	buffer_append(&copy, name);
	const char *wanted = buffer_string(&copy);
	SCOPED_VALUE(buffer_deinit) struct buffer list = {0};
	size_t similar = 0;
	VECTOR_FOR_EACH(type, &collector->trace->types) {
		if (strcasestr(type->name, wanted) && similar++ < MOST_LISTED_EVENTS)
			buffer_printf(&list, "%s%s", similar > 1 ? ", " : "", type->name);
	}
	if (similar)
		return error_create(ERROR_NOT_FOUND, "%s: no event is called '%s'; it has %s%s",
				    collector->trace->name, wanted, buffer_string(&list),
				    similar > MOST_LISTED_EVENTS ? " and more like them" : "");
	list_events(&list, collector, NO_ID, false);
	return error_create(
		ERROR_NOT_FOUND, "%s: no event is called '%s'%s%s; `symfold info` lists them all",
		collector->trace->name, wanted,
		buffer_size(&list) ? "; its sampled events are: " : "", buffer_string(&list));
}

struct symfold_error *notes_on_no_samples(const struct collector *collector)
{
	const struct trace *trace = collector->trace;
	SCOPED_VALUE(buffer_deinit) struct buffer list = {0};
	list_events(&list, collector, NO_ID, true);
	TRY(buffer_check(&list));
	monitor_warn(trace->monitor,
		     "%s: no samples; it holds %" PRIu64
		     " other events%s%s%s, which `symfold info` counts",
		     trace->name, trace->events_total, buffer_size(&list) ? " (" : "",
		     buffer_string(&list), buffer_size(&list) ? ")" : "");
	return NULL;
}

struct symfold_error *notes_on_other_events(const struct collector *collector, uint32_t chosen)
{
	const struct trace *trace = collector->trace;
	SCOPED_VALUE(buffer_deinit) struct buffer list = {0};
	list_events(&list, collector, chosen, false);
	if (buffer_size(&list))
		monitor_note(trace->monitor, "%s: showing %s; --event chooses another: %s",
			     trace->name, trace->types.items[chosen].name, buffer_string(&list));
	return buffer_check(&list);
}

// Without frame pointers a chain holds the sampled address and then nothing, or
// junk. A whole one has at least a caller in some module. So this counts to two.
static size_t count_mapped_user_frames(const struct collector *collector, struct stack stack)
{
	size_t mapped = 0;
	for (size_t i = 0; i < stack.depth && mapped < 2; i++) {
		const struct location *location =
			&collector->replay->locations.list.items[stack.frames[i]];
		if (location->space == KERNEL_SPACE || location->space == NO_ID)
			continue;
		mapped += location->regions[LAYER_IMAGE] != NO_ID;
	}
	return mapped;
}

static void note_cut_stacks(const struct collector *collector, uint32_t type)
{
	uint64_t cut = 0, total = 0, all = 0;
	VECTOR_FOR_EACH(row, &collector->summed.rows)
		all += row->type == type ? row->count : 0;
	VECTOR_FOR_EACH(row, &collector->summed.rows) {
		// Frequent stacks are met early, so most rows of a sound trace are never visited.
		if (total - cut > all / 2)
			return;
		if (row->type != type)
			continue;
		if (vector_last(&collector->summed.rows) - row >= PREFETCH_DISTANCE)
			__builtin_prefetch(stack_table_get(&collector->summed.stacks,
							   row[PREFETCH_DISTANCE].stack)
						   .frames);
		struct stack stack = stack_table_get(&collector->summed.stacks, row->stack);
		size_t mapped = count_mapped_user_frames(collector, stack);
		cut += mapped == 1 ? row->count : 0;
		total += mapped ? row->count : 0;
	}
	if (cut > total / 2)
		monitor_note(collector->trace->monitor,
			     "%s: %.0f%% of the stacks look cut for want of frame pointers; build "
			     "with -fno-omit-frame-pointer, or record with --call-graph dwarf",
			     collector->trace->name, 100.0 * (double)cut / (double)total);
}

static void advise_on_truncation(const struct collector *collector,
				 const struct unwinding_tally *tally, enum truncation cause,
				 struct buffer *out)
{
	// A record holds its other fields in the same 64 KiB.
	bool is_largest = tally->stack_size > LARGEST_STACK_SIZE - 2048;
	if (cause == TRUNCATION_STACK_SIZE && tally->is_recorders)
		buffer_append_string(out, ", which is 64 KiB unless `ulimit -l` is low");
	else if (cause == TRUNCATION_STACK_SIZE && is_largest)
		buffer_append_string(out, ", which is perf's largest; build with "
					  "-fno-omit-frame-pointer and record with -g");
	else if (cause == TRUNCATION_STACK_SIZE)
		buffer_printf(out, " of %zu bytes; record with --call-graph dwarf,%zu",
			      tally->stack_size,
			      MIN_OF(MAX_OF(4 * tally->stack_size, 8192), LARGEST_STACK_SIZE));
	else if (cause == TRUNCATION_NO_BINARY && !tally->is_recorders)
		buffer_printf(out,
			      ", such as %s; unwinding needs the very binary that ran, through "
			      "--sysroot or --symbols and without --no-symbols",
			      collector->trace->modules.items[tally->missing_module].name);
	else if (cause == TRUNCATION_ARCHITECTURE)
		buffer_append_string(out, "; only x86-64 and arm64 can, so they keep just the "
					  "sampled address and kernel frames");
	else if (cause == TRUNCATION_NO_RULES)
		buffer_append_string(out, "; build it with -fasynchronous-unwind-tables, or have "
					  "the JIT keep frame pointers");
}

static void note_truncated_stacks(const struct collector *collector,
				  const struct unwinding_tally *tally)
{
	double percent = 100.0 / (double)MAX_OF(unwinding_tally_total(tally), 1);
	for (enum truncation cause = TRUNCATION_NONE + 1; cause < TRUNCATION_COUNT; cause++) {
		double share = (double)tally->stacks[cause] * percent;
		if (share <= TRUNCATED_PERCENT)
			continue;
		SCOPED_VALUE(buffer_deinit) struct buffer advice = {0};
		advise_on_truncation(collector, tally, cause, &advice);
		monitor_note(collector->trace->monitor,
			     "%s: %.1f%% of the stacks are " TRUNCATED_FRAME_NAME ": they %s%s",
			     collector->trace->name, share, truncation_text(cause).meaning,
			     buffer_string(&advice));
	}
}

static void note_missing_stacks(const struct collector *collector, uint32_t id)
{
	const struct event_type *type = &collector->trace->types.items[id];
	uint64_t count = 0;
	VECTOR_FOR_EACH(row, &collector->summed.rows)
		count += row->type == id ? row->count : 0;
	// Waits have advice of their own, which depends on how they were recorded.
	if (!count || collector->types.items[id].stackless_samples < count ||
	    type->quantity == QUANTITY_OFF_CPU_TIME)
		return;
	monitor_warn(
		collector->trace->monitor, "%s: %s was recorded without stacks; %s",
		collector->trace->name, type->name,
		type->sampled
			? "record with `perf record -g`, and keep ip and sym among the fields of `perf script -F`"
			: "`symfold events` lists its fields, and on Windows `xperf -stackwalk` adds stacks");
}

void notes_on_losses(const struct trace *trace)
{
	if (trace->events_lost)
		monitor_warn(trace->monitor,
			     "%s: the recorder lost %" PRIu64
			     " samples or other events, so weights "
			     "may be low; record at a lower rate or with a larger buffer",
			     trace->name, trace->events_lost);
}

void notes_on_stacks(const struct collector *collector, uint32_t type)
{
	const struct trace *trace = collector->trace;
	note_missing_stacks(collector, type);
	if (trace->frame_pointer_stacks)
		note_cut_stacks(collector, type);
	if (type < collector->types.count)
		note_truncated_stacks(collector, &collector->types.items[type].unwound);
}

void notes_on_missing_label(const struct view *view, const char *key, struct monitor *monitor)
{
	uint32_t wanted = string_pool_find(&view->profile->names, bytes_of_string(key));
	VECTOR_FOR_EACH(row, &view->rows) {
		struct label_set set = view_row_labels(view, row);
		for (size_t i = 0; i < set.count; i++) {
			if (set.items[i].key == wanted)
				return;
		}
	}
	if (view->rows.count)
		monitor_warn(monitor,
			     "no sample has the label '%s'; `symfold info` lists the labels", key);
}

// A module's exclusive weight in frames that have no name, or no line.
struct unnamed {
	uint32_t module;
	uint64_t weight;
};

static int compare_unnamed(const void *a_pointer, const void *b_pointer)
{
	const struct unnamed *a = a_pointer, *b = b_pointer;
	return COMPARE(b->weight, a->weight) ?: COMPARE(a->module, b->module);
}

enum missing { MISSING_NAME, MISSING_LINE };

// A frame with a file but no line is code of no statement, for which there is no remedy.
static bool lacks(const struct profile *profile, const struct frame *frame, enum missing missing)
{
	if (frame->module == NO_ID)
		return false;
	return missing == MISSING_NAME
		       ? frame->flags & FRAME_UNNAMED
		       : !frame->file && profile->modules.items[frame->module].lines_reason;
}

static void prefetch_leaf(struct stack stack)
{
	if (stack.depth)
		__builtin_prefetch(&stack.frames[stack.depth - 1]);
}

static struct symfold_error *note_missing(const struct view *view, enum missing missing,
					  struct monitor *monitor)
{
	const struct profile *profile = view->profile;
	SCOPED_VALUE(vector_deinit) VECTOR(struct unnamed) modules = {0};
	for (uint32_t id = 0; id < profile->modules.count; id++)
		TRY(vector_push(&modules, (struct unnamed){.module = id}));
	// Visiting each stack's leaf is slow, and often no frame lacks anything.
	bool some_frame_lacks = false;
	for (size_t i = 0; i < view->frame_count && !some_frame_lacks; i++)
		some_frame_lacks = lacks(profile, &view->frames[i], missing);
	if (!some_frame_lacks)
		return NULL;
	uint64_t weight = 0;
	VECTOR_FOR_EACH(row, &view->rows) {
		if (vector_last(&view->rows) - row >= PREFETCH_DISTANCE)
			prefetch_leaf(stack_table_get(view->stacks, row[PREFETCH_DISTANCE].stack));
		struct stack stack = stack_table_get(view->stacks, row->stack);
		const struct frame *leaf =
			stack.depth ? &view->frames[stack.frames[stack.depth - 1]] : NULL;
		// The line of an allocation is that of the code above its type.
		if (missing == MISSING_LINE && stack.depth > 1 && (leaf->flags & FRAME_MARKER))
			leaf = &view->frames[stack.frames[stack.depth - 2]];
		if (!row->column && leaf && lacks(profile, leaf, missing)) {
			modules.items[leaf->module].weight += row->weight;
			weight += row->weight;
		}
	}
	double percent = 100.0 / (double)MAX_OF(view->total, 1);
	if ((double)weight * percent <= UNNAMED_PERCENT)
		return NULL;

	vector_sort(&modules, compare_unnamed);
	SCOPED_VALUE(buffer_deinit) struct buffer list = {0};
	uint32_t advice = 0;
	for (size_t i = 0; i < MIN_OF(modules.count, MOST_LISTED_MODULES); i++) {
		const struct profile_module *module =
			&profile->modules.items[modules.items[i].module];
		double share = (double)modules.items[i].weight * percent;
		if (i && share < UNNAMED_PERCENT / 2.0)
			break;
		uint32_t reason = missing == MISSING_NAME ? module->reason : module->lines_reason;
		buffer_printf(&list, "%s%s %.1f%% (%s)", i ? ", " : "",
			      profile_text(profile, module->name), share,
			      reason ? profile_text(profile, reason)
				     : "its symbols do not cover these addresses");
		advice =
			advice ?: (missing == MISSING_NAME ? module->advice : module->lines_advice);
	}
	TRY(buffer_check(&list));
	monitor_note(monitor, "%.1f%% of the weight has no %s: %s; %s%ssee `symfold modules`",
		     (double)weight * percent, missing == MISSING_NAME ? "name" : "source line",
		     buffer_string(&list), profile_text(profile, advice), advice ? "; " : "");
	return NULL;
}

struct symfold_error *notes_on_missing_names(const struct view *view, struct monitor *monitor)
{
	return note_missing(view, MISSING_NAME, monitor);
}

struct symfold_error *notes_on_missing_lines(const struct view *view, struct monitor *monitor)
{
	return note_missing(view, MISSING_LINE, monitor);
}
