#include "viewer/explorer.h"

#include "viewer/namesakes.h"

static void exploration_destroy(struct exploration *exploration)
{
	if (!exploration)
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(exploration->lists); i++)
		stack_list_destroy(exploration->lists[i]);
	thread_log_destroy(exploration->thread_log);
	if (exploration->view != exploration->trace.view)
		view_destroy(exploration->view);
	view_destroy(exploration->trace.view);
	view_destroy(exploration->base.view);
	messages_deinit(&exploration->trace.messages);
	messages_deinit(&exploration->base.messages);
	free(exploration->module_of_name);
	buffer_deinit(&exploration->key);
	free(exploration);
}
DEFINE_SCOPED(exploration_destroy, struct exploration)

static void forget_views(struct explorer *explorer)
{
	for (size_t i = 0; i < EXPLORER_KEPT_VIEWS; i++)
		exploration_destroy(TAKE(explorer->recent[i]));
}

void explorer_deinit(struct explorer *explorer)
{
	forget_views(explorer);
	loads_deinit(&explorer->trace);
	loads_deinit(&explorer->base);
	vector_deinit(&explorer->fixed_options);
}

// The command line finds these faults while it reads.
static struct symfold_error *check_options(const struct profile *profile,
					   const struct view_options *options)
{
	if (!profile->rows.count)
		return NULL;
	if (selection_limits_time(&options->selection) && !profile->samples.count)
		return error_create(ERROR_USAGE,
				    "--start and --end need times, and this input has none");
	if (!options->weigh_samples && profile->events.items[options->event].has_only_counts)
		return error_create(
			ERROR_USAGE,
			"--weight: the traces' units differ, so only samples can be summed");
	return NULL;
}

static struct symfold_error *load_side(struct explorer *explorer, struct loads *loads,
				       const struct request *request, struct monitor *monitor,
				       struct side_view *out)
{
	if (!loads_have(loads, request))
		forget_views(explorer);
	struct loaded_event loaded;
	TRY(loads_get(loads, request, &loaded));
	out->load = loaded.load;
	out->event = loaded.event;
	return NULL;
}

static struct symfold_error *view_side(const struct explorer *explorer,
				       const struct request *request, struct selection selection,
				       struct monitor *monitor, struct side_view *out)
{
	const struct loads *loads = &explorer->trace;
	// It borrows everything, so it needs no pipeline_deinit().
	struct pipeline pipeline = {loads->pipeline->options, monitor};
	pipeline.options.view = request->options.view;
	pipeline.options.view.event = out->event;
	pipeline.options.view.selection = selection;
	pipeline.options.view.naming =
		request_naming(request, loads->pipeline->options.view.naming);
	pipeline.options.view.spelling = &out->load->spelling;
	if (explorer_is_diff(explorer))
		pipeline.options.view.fold_percent = 0;
	TRY(check_options(out->load->profile, &pipeline.options.view));
	messages_collect(&out->messages, monitor);
	struct symfold_error *err = pipeline_view(&pipeline, out->load->profile, &out->view);
	messages_stop(&out->messages);
	return err;
}

static struct symfold_error *find_modules(const struct view *view, uint32_t **out)
{
	TRY(ALLOCATE(*out, view->name_count));
	for (const struct frame *frame = view->frames; frame < view->frames + view->frame_count;
	     frame++) {
		uint32_t module = frame->module == NO_ID
					  ? NO_ID
					  : view->profile->modules.items[frame->module].name;
		uint32_t *known = &(*out)[frame->name];
		*known = !*known || *known == module ? module : NO_ID;
	}
	return NULL;
}

static struct symfold_error *compare_sides(struct explorer *explorer, const struct request *request,
					   struct monitor *monitor, struct exploration *made)
{
	TRY(load_side(explorer, &explorer->base, request, monitor, &made->base));
	struct side_view *sides[] = {[DIFF_AFTER] = &made->trace, [DIFF_BEFORE] = &made->base};
	const struct profile *profiles[] = {sides[0]->load->profile, sides[1]->load->profile};
	struct selection selection = request->options.view.selection;
	SCOPED_VALUE(namesakes_deinit) struct namesakes namesakes = {0};
	TRY(namesakes_find(profiles, &selection, &namesakes));
	for (size_t side = 0; side < DIFF_SIDE_COUNT; side++) {
		selection.pids = namesakes.pids[side];
		selection.tids = namesakes.tids[side];
		TRY(view_side(explorer, request, selection, monitor, sides[side]));
	}

	const struct view *views[] = {[BASE_RUN] = made->base.view, [TRACE_RUN] = made->trace.view};
	const char *paths[] = {[BASE_RUN] = explorer->base.paths.items[0],
			       [TRACE_RUN] = explorer->trace.paths.items[0]};
	struct diff_input input = {views, paths, 1, ARRAY_LENGTH(views)};
	struct diff_options options = {request->absolute, request->options.view.fold_percent};
	TRY(diff_create(&input, &options, monitor, &made->view));
	SCOPED(totals_destroy) struct totals *functions = NULL;
	TRY(totals_create(made->view, &(struct totals_options){BY_FUNCTION}, monitor, &functions));
	row_test_init(&made->function_test, &diff_facts(made->view)->runs, functions->rows.count,
		      made->view->compares_shares);
	return NULL;
}

static struct symfold_error *explore(struct explorer *explorer, const struct request *request,
				     struct monitor *monitor, struct exploration **out)
{
	SCOPED(exploration_destroy) struct exploration *made = NULL;
	TRY(ALLOCATE(made, 1));
	buffer_append(&made->key, buffer_bytes(&request->view_key));
	TRY(buffer_check(&made->key));
	TRY(load_side(explorer, &explorer->trace, request, monitor, &made->trace));
	if (explorer_is_diff(explorer)) {
		TRY(compare_sides(explorer, request, monitor, made));
	} else {
		TRY(view_side(explorer, request, request->options.view.selection, monitor,
			      &made->trace));
		made->view = made->trace.view;
	}
	TRY(find_modules(made->view, &made->module_of_name));
	*out = TAKE(made);
	return NULL;
}

struct symfold_error *explorer_get(struct explorer *explorer, const struct request *request,
				   struct monitor *monitor, struct exploration **out)
{
	if (request->absolute && !explorer_is_diff(explorer))
		return error_create(ERROR_USAGE, "--absolute needs --base");
	struct exploration **recent = explorer->recent;
	size_t place = 0;
	while (place < EXPLORER_KEPT_VIEWS &&
	       !(recent[place] &&
		 bytes_equal(buffer_bytes(&recent[place]->key), buffer_bytes(&request->view_key))))
		place++;
	if (place == EXPLORER_KEPT_VIEWS) {
		// A bad pattern must not cost a good view its place.
		TRY(view_options_check(&request->options.view));
		exploration_destroy(TAKE(recent[place - 1]));
		TRY(explore(explorer, request, monitor, &recent[--place]));
	}
	*out = recent[place];
	memmove(recent + 1, recent, place * sizeof(*recent));
	recent[0] = *out;
	return NULL;
}

struct symfold_error *exploration_list(struct exploration *exploration, bool invert,
				       struct monitor *monitor, const struct stack_list **out)
{
	struct stack_list **list = &exploration->lists[invert];
	if (!*list) {
		TRY(stack_list_create(exploration->view,
				      &(struct stack_list_options){.invert = invert}, monitor,
				      list));
		if (exploration->view->is_diff)
			node_test_init_rows(&exploration->node_tests[invert], *list);
	}
	*out = *list;
	return NULL;
}

struct symfold_error *exploration_thread_log(struct exploration *exploration,
					     const struct thread_log **out)
{
	if (!exploration->thread_log)
		TRY(thread_log_create(exploration->trace.view, &exploration->thread_log));
	*out = exploration->thread_log;
	return NULL;
}

struct symfold_error *exploration_find_frames(const struct exploration *exploration, unsigned run,
					      struct bytes name, bool **out)
{
	const struct view *side =
		run == BASE_RUN ? exploration->base.view : exploration->trace.view;
	return exploration->view->is_diff
		       ? diff_find_frames(exploration->view, run, side, name, out)
		       : view_find_frames(side, name, out);
}
