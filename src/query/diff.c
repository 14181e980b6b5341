#include "query/diff.h"

#include "query/filter.h"
#include "query/lineup/merged.h"
#include "query/sample_counts.h"
#include "query/view_storage.h"

const struct view *diff_input_example(const struct diff_input *input, enum diff_side side)
{
	size_t run = side == DIFF_BEFORE ? 0 : input->before_count;
	size_t end = side == DIFF_BEFORE ? input->before_count : input->count;
	while (run + 1 < end && !input->views[run]->rows.count)
		run++;
	return input->views[run];
}

static struct event_type type_of(const struct view *view)
{
	return (struct event_type){.name = view->event,
				   .unit = view->unit,
				   .meaning = view->meaning,
				   .quantity = view->quantity};
}

// What was sampled, which a view that only counts the samples no longer says.
static struct event_type sampled_type_of(const struct view *view)
{
	VECTOR_FOR_EACH(event, &view->profile->events) {
		if (!strcmp(event->type.name, view->event))
			return event->type;
	}
	return type_of(view);
}

static bool is_plain_count(const struct event_type *type)
{
	return type->quantity == QUANTITY_COUNT || type->quantity == QUANTITY_UNKNOWN;
}

// Samples of cycles stand for CPU time as a clock's do, but samples of page faults do not.
static bool have_like_samples(const struct view *a, const struct view *b)
{
	struct event_type a_type = sampled_type_of(a), b_type = sampled_type_of(b);
	return is_plain_count(&a_type) || is_plain_count(&b_type) ||
	       event_type_adds_to(&a_type, &b_type) || (a_type.follows_cpu && b_type.follows_cpu);
}

// Folded text does not say what it holds, so beside samples it is taken to count samples.
static bool have_one_unit(const struct view *a, const struct view *b)
{
	struct event_type a_type = type_of(a), b_type = type_of(b);
	return event_type_adds_to(&a_type, &b_type) ||
	       (view_weighs_in_samples(a) && view_weighs_in_samples(b));
}

static bool have_one_quantity(const struct view *a, const struct view *b)
{
	return !a->rows.count || !b->rows.count || (have_one_unit(a, b) && have_like_samples(a, b));
}

static struct symfold_error *check_quantities(const struct view *a, const struct view *b,
					      const char *subject)
{
	if (have_one_quantity(a, b))
		return NULL;
	struct event_type a_type = sampled_type_of(a), b_type = sampled_type_of(b);
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	event_type_describe(&a_type, &text);
	buffer_append_string(&text, " and ");
	event_type_describe(&b_type, &text);
	return error_create(ERROR_UNSUPPORTED,
			    "%s needs one quantity, but these are %s; choose one with --event%s",
			    subject, buffer_string(&text),
			    have_like_samples(a, b) ? ", or use --weight samples" : "");
}

struct symfold_error *diff_input_check_quantities(const struct diff_input *input,
						  const char *option)
{
	return check_quantities(diff_input_example(input, DIFF_BEFORE),
				diff_input_example(input, DIFF_AFTER), option);
}

static struct symfold_error *describe_runs(const struct diff_input *input, double sample_period,
					   struct diff_facts *out)
{
	struct runs *runs = &out->runs;
	bool lacks_counts[DIFF_SIDE_COUNT] = {0};
	for (size_t run = 0; run < input->count; run++) {
		const struct view *view = input->views[run];
		enum diff_side side = diff_input_side(input, run);
		struct symfold_error *err =
			check_quantities(diff_input_example(input, side), view, "each side");
		if (err)
			return error_wrap(err, "%s", input->paths[run]);
		double samples = sample_counts_effective(view, sample_period);
		lacks_counts[side] |= view->total && !samples;
		runs->samples[side] = lacks_counts[side] ? 0 : runs->samples[side] + samples;
		runs->count[side]++;
		TRY(vector_push(&out->totals, (double)view->total / view->weight_scale));
	}
	runs->totals = out->totals.items;
	runs->have_one_quantity = have_one_quantity(diff_input_example(input, DIFF_BEFORE),
						    diff_input_example(input, DIFF_AFTER));
	return NULL;
}

static struct symfold_error *line_up(struct merged *merged, const struct diff_options *options,
				     struct monitor *monitor)
{
	TRY(merged_fill(merged, monitor));
	if (!merged->totals[DIFF_BEFORE] || !merged->totals[DIFF_AFTER])
		return NULL;
	TRY(lineup_files(merged));
	TRY(lineup_roots(merged));
	TRY(lineup_renames(merged, monitor));
	TRY(lineup_inlining(merged, monitor));
	return options->sources ? lineup_lines(merged, options->sources) : NULL;
}

// The merged profile has no stored frames, since the runs' are spelt already.
static struct symfold_error *add_spelt_frames(struct view *view, const struct merged *merged)
{
	struct frame no_frame = view->frames[view->no_frame];
	view->storage->spelling.frames.count = 0;
	TRY(vector_append(&view->storage->spelling.frames, merged->frames.items,
			  merged->frames.count));
	VECTOR_FOR_EACH(row, &view->rows)
		row->root = merged->roots.items[row->origin];
	return view_add_frame(view, no_frame, &view->no_frame);
}

struct symfold_error *diff_create(const struct diff_input *input,
				  const struct diff_options *options, struct monitor *monitor,
				  struct view **out)
{
	// Counts of unlike samples can stand side by side, though the total gets no verdict.
	if (options->absolute && !have_one_unit(diff_input_example(input, DIFF_BEFORE),
						diff_input_example(input, DIFF_AFTER)))
		TRY(diff_input_check_quantities(input, "--absolute"));
	SCOPED_VALUE(diff_facts_deinit) struct diff_facts facts = {0};
	TRY(describe_runs(input, options->sample_period, &facts));
	SCOPED_VALUE(merged_deinit) struct merged merged = {.input = input, .facts = &facts};
	TRY(line_up(&merged, options, monitor));
	SCOPED(view_destroy) struct view *view = NULL;
	struct view_options plain = {.event_count = DIFF_SIDE_COUNT, .jobs = input->views[0]->jobs};
	TRY(view_create(merged.profile, &plain, monitor, &view));
	view->storage->profile = TAKE(merged.profile);
	view->storage->facts = facts;
	facts = (struct diff_facts){0};
	TRY(add_spelt_frames(view, &merged));
	view->is_diff = true;
	view->compares_shares = !options->absolute;
	if (options->fold_percent > 0)
		TRY(filter_by_percent(view, options->fold_percent, monitor));
	*out = TAKE(view);
	return NULL;
}

const struct diff_facts *diff_facts(const struct view *diff)
{
	return &diff->storage->facts;
}

struct symfold_error *diff_find_frames(const struct view *diff, uint32_t run,
				       const struct view *of_run, struct bytes name, bool **out)
{
	TRY(ALLOCATE(*out, of_run->frame_count));
	const struct diff_facts *facts = diff_facts(diff);
	for (uint32_t id = 0; id < facts->sources.count; id++) {
		const struct diff_source *source = &facts->sources.items[id];
		if (source->run == run && bytes_equal(view_frame_name(diff, id), name))
			(*out)[source->frame] = true;
	}
	return NULL;
}

double diff_points(const struct view *diff, struct diff_pair pair)
{
	// Over a common denominator, so that equal shares differ by exactly nothing.
	struct diff_pair totals = diff_totals(diff);
	uint64_t total_after = MAX_OF(totals.after, 1), total_before = MAX_OF(totals.before, 1);
	unsigned __int128 after = (unsigned __int128)pair.after * total_before;
	unsigned __int128 before = (unsigned __int128)pair.before * total_after;
	long double growth =
		after >= before ? (long double)(after - before) : -(long double)(before - after);
	return (double)(100 * growth / ((long double)total_after * (long double)total_before));
}

double diff_change(const struct view *diff, struct diff_pair pair)
{
	if (diff->compares_shares)
		return diff_points(diff, pair);
	return (double)((__int128)pair.after - pair.before) / diff->weight_scale;
}
