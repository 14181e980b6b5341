#include "query/chart.h"

// A slice looks at no more stacks than this, however many samples it has.
enum { MOST_VOTES = 15 };

// A stack, and the time in a slice that it stands for.
struct vote {
	struct stack stack;
	int64_t time_ns;
};

struct chart_builder {
	const struct view *view;
	const struct chart_options *options;
	struct chart *chart;
	int64_t column_ns;
	VECTOR(struct sample_span) gathered; // for the next slice
	// The name at each level of the last slice, with NO_ID for mixed.
	u32_vector last_names;
};

static void chart_builder_deinit(struct chart_builder *builder)
{
	vector_deinit(&builder->gathered);
	vector_deinit(&builder->last_names);
}

void chart_deinit(struct chart *chart)
{
	VECTOR_FOR_EACH(level, &chart->levels)
		vector_deinit(level);
	vector_deinit(&chart->levels);
	vector_deinit(&chart->slices);
}

// `ids` starts as rows of the profile. Each step is taken for all votes before the next, so that
// their waits for memory overlap.
static void find_stacks(const struct view *view, uint32_t *ids, size_t count, struct vote *votes)
{
	for (size_t i = 0; i < count; i++)
		ids[i] = view->row_of_profile_row.items[ids[i]];
	for (size_t i = 0; i < count; i++)
		ids[i] = view->rows.items[ids[i]].stack;
	for (size_t i = 0; i < count; i++) {
		votes[i].stack = stack_table_get(view->stacks, ids[i]);
		__builtin_prefetch(votes[i].stack.frames);
	}
}

// Every gathered sample votes if they are few. Otherwise their time is cut into equal shares,
// and the sample in the middle of each share votes for all of it.
static size_t cast_votes(const struct chart_builder *builder, int64_t total_ns, struct vote *votes)
{
	uint32_t rows[MOST_VOTES];
	size_t count = 0;
	if (builder->gathered.count <= MOST_VOTES) {
		VECTOR_FOR_EACH(span, &builder->gathered) {
			rows[count] = span->profile_row;
			votes[count++].time_ns = time_range_length(span->time);
		}
	} else {
		const struct sample_span *span = builder->gathered.items;
		int64_t share_ns = total_ns / MOST_VOTES, passed_ns = time_range_length(span->time);
		for (; count < MOST_VOTES; count++) {
			while (passed_ns <= (int64_t)count * share_ns + share_ns / 2)
				passed_ns += time_range_length((++span)->time);
			rows[count] = span->profile_row;
			votes[count].time_ns = share_ns + (count ? 0 : total_ns % MOST_VOTES);
		}
	}
	find_stacks(builder->view, rows, count, votes);
	return count;
}

// The frame whose name has more than half of the votes' time at that level, if any does. This is
// Boyer and Moore's majority vote, so the caller must count the winner's time to be sure.
static uint32_t find_candidate(const struct view *view, const struct vote *votes, size_t count,
			       size_t level)
{
	uint32_t candidate = NO_ID;
	int64_t lead_ns = 0;
	for (const struct vote *vote = votes; vote < votes + count; vote++) {
		uint32_t frame = vote->stack.frames[level];
		bool agrees = lead_ns && view->frames[frame].name == view->frames[candidate].name;
		if (!agrees && vote->time_ns > lead_ns) {
			candidate = frame;
			lead_ns = vote->time_ns - lead_ns;
		} else {
			lead_ns += agrees ? vote->time_ns : -vote->time_ns;
		}
	}
	return candidate;
}

// Moves the votes that reach this level to the front, and gives their time. Unless `name` is
// NO_ID, they must have it there.
static int64_t keep_votes(const struct view *view, struct vote *votes, size_t *count, size_t level,
			  uint32_t name)
{
	size_t kept = 0;
	int64_t time_ns = 0;
	for (size_t i = 0; i < *count; i++) {
		struct vote vote = votes[i];
		if (vote.stack.depth <= level ||
		    (name != NO_ID && view->frames[vote.stack.frames[level]].name != name))
			continue;
		time_ns += vote.time_ns;
		votes[i] = votes[kept];
		votes[kept++] = vote;
	}
	*count = kept;
	return time_ns;
}

// `continues` tells whether the slice before has this box's parent, and becomes the same for
// the level beneath.
static struct symfold_error *add_box(struct chart_builder *builder, size_t level,
				     struct chart_box box, bool *continues)
{
	struct chart *chart = builder->chart;
	u32_vector *names = &builder->last_names;
	uint32_t name = box.frame == NO_ID ? NO_ID : builder->view->frames[box.frame].name;
	*continues = *continues && level < names->count && names->items[level] == name;
	if (!*continues) {
		names->count = level;
		TRY(vector_push(names, name));
	}
	if (level < builder->options->first_level)
		return NULL;
	size_t index = level - builder->options->first_level;
	if (index >= chart->levels.count)
		TRY(vector_resize(&chart->levels, index + 1));
	chart_level *boxes = &chart->levels.items[index];
	if (!*continues)
		return vector_push(boxes, box);
	vector_last(boxes)->slice_count++;
	vector_last(boxes)->time_ns += box.time_ns;
	return NULL;
}

// The depth that more than half of the time reaches.
static size_t find_median_depth(const struct vote *votes, size_t count, int64_t total_ns)
{
	size_t depth = 0;
	for (size_t i = 0; i < count; i++) {
		int64_t reaching_ns = 0;
		for (size_t j = 0; j < count && votes[i].stack.depth > depth; j++)
			reaching_ns +=
				votes[j].stack.depth >= votes[i].stack.depth ? votes[j].time_ns : 0;
		depth = reaching_ns > total_ns / 2 ? votes[i].stack.depth : depth;
	}
	return depth;
}

static struct symfold_error *add_boxes(struct chart_builder *builder, int64_t total_ns,
				       bool continues)
{
	const struct view *view = builder->view;
	struct chart *chart = builder->chart;
	struct vote votes[MOST_VOTES];
	size_t count = cast_votes(builder, total_ns, votes);
	size_t depth = find_median_depth(votes, count, total_ns);
	chart->depth = MAX_OF(chart->depth, depth);
	depth = MIN_OF(depth, builder->options->end_level);

	struct chart_box box = {.first_slice = (uint32_t)chart->slices.count - 1, .slice_count = 1};
	for (size_t level = 0; level < depth; level++) {
		if (box.frame != NO_ID) {
			keep_votes(view, votes, &count, level, NO_ID);
			box.frame = find_candidate(view, votes, count, level);
		}
		if (box.frame != NO_ID)
			box.time_ns = keep_votes(view, votes, &count, level,
						 view->frames[box.frame].name);
		if (box.frame == NO_ID || box.time_ns <= total_ns / 2) {
			box.frame = NO_ID;
			box.time_ns = 0;
		}
		TRY(add_box(builder, level, box, &continues));
	}
	builder->last_names.count = depth;
	return NULL;
}

static struct symfold_error *end_slice(struct chart_builder *builder)
{
	struct chart *chart = builder->chart;
	if (!builder->gathered.count)
		return NULL;
	struct chart_slice slice = {
		.time = {builder->gathered.items->time.start_ns,
			 vector_last(&builder->gathered)->time.end_ns},
		.samples = builder->gathered.count,
	};
	int64_t total_ns = 0;
	VECTOR_FOR_EACH(span, &builder->gathered) {
		slice.state_ns[span->state] += time_range_length(span->time);
		total_ns += time_range_length(span->time);
	}
	// A box goes on across a gap that is too narrow to see.
	bool continues =
		chart->slices.count &&
		slice.time.start_ns - vector_last(&chart->slices)->time.end_ns < builder->column_ns;
	TRY(vector_push(&chart->slices, slice));
	TRY(add_boxes(builder, total_ns, continues));
	builder->gathered.count = 0;
	return NULL;
}

struct symfold_error *chart_build(const struct thread_log *log, const struct logged_thread *thread,
				  const struct chart_options *options, struct chart *out)
{
	SCOPED_VALUE(chart_builder_deinit)
	struct chart_builder builder = {
		.view = log->view,
		.options = options,
		.chart = out,
		.column_ns =
			(time_range_length(options->window) - 1) / (int64_t)options->columns + 1,
	};
	struct span_walk walk = thread_log_walk(log, thread, options->window);
	int64_t slice_start_ns = 0;
	for (struct sample_span span; span_walk_next(&walk, &span);) {
		if (span.time.start_ns - slice_start_ns >= builder.column_ns ||
		    time_range_length(span.time) >= builder.column_ns)
			TRY(end_slice(&builder));
		if (!builder.gathered.count)
			slice_start_ns = span.time.start_ns;
		TRY(vector_push(&builder.gathered, span));
	}
	return end_slice(&builder);
}
