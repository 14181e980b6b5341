#include "annotate/annotation.h"

#include "annotate/hot_regions.h"
#include "annotate/lines.h"
#include "annotate/listing.h"
#include "query/totals.h"

// Pointers for the loop over all stacks. `function` is NULL for a frame that is of no interest.
struct frame_costs {
	struct cost *function, *line, *instruction;
};

static bool is_code(const struct view *view, const struct total *row)
{
	return !(view->frames[row->example].flags & FRAME_MARKER);
}

// Gives each of the totals' keys its place in `annotation.functions`, plus one.
static struct symfold_error *choose_functions(struct annotation *annotation,
					      const struct totals *totals, uint32_t *out)
{
	const struct view *view = annotation->view;
	const struct annotation_options *options = &annotation->options;
	VECTOR_FOR_EACH(row, &totals->rows) {
		if (!options->only_frames && (!row->exclusive[0] || !is_code(view, row)))
			continue;
		if (options->most_functions &&
		    annotation->functions.count == options->most_functions) {
			annotation->omitted_count++;
			continue;
		}
		const struct frame *example = &view->frames[row->example];
		struct annotated_function function = {
			.name = example->name,
			.module = totals_module_label(view, example),
			.is_inlined = true,
		};
		TRY(vector_push(&annotation->functions, function));
		out[row->key] = (uint32_t)annotation->functions.count;
	}
	return NULL;
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;
	return COMPARE(a->function, b->function) ?: COMPARE(a->frame, b->frame);
}

// The frames of the chosen functions that are on some stack, by function.
static struct symfold_error *list_sites(struct annotation *annotation, site_list *out)
{
	const struct view *view = annotation->view;
	SCOPED(totals_destroy) struct totals *totals = NULL;
	SCOPED(free) uint32_t *function_of_key = NULL;
	SCOPED(free) bool *is_used = NULL;
	TRY(totals_create(view,
			  &(struct totals_options){.only_frames = annotation->options.only_frames},
			  annotation->monitor, &totals));
	TRY(ALLOCATE(function_of_key, totals->key_count));
	TRY(choose_functions(annotation, totals, function_of_key));
	TRY(ALLOCATE(is_used, view->frame_count));
	VECTOR_FOR_EACH(row, &view->rows) {
		struct stack stack = totals_items(totals, row);
		for (size_t i = 0; i < stack.depth && !row->column; i++)
			is_used[stack.frames[i]] = true;
	}
	for (uint32_t id = 0; id < view->frame_count; id++) {
		uint32_t key = totals->keys[id];
		if (!is_used[id] || key == NO_ID || !function_of_key[key])
			continue;
		const struct frame *frame = &view->frames[id];
		struct site site = {.frame = id, .function = function_of_key[key] - 1};
		struct annotated_function *function = &annotation->functions.items[site.function];
		function->is_inlined &= (frame->flags & FRAME_INLINED) != 0;
		if (!bytes_equal(function->module, totals_module_label(view, frame)))
			function->module = (struct bytes){0};
		site.position.line = frame->line;
		TRY(source_files_mention(&annotation->sources, frame->module,
					 view->names[frame->file], &site.position.file));
		TRY(source_files_read(&annotation->sources, &site.position.file));
		TRY(vector_push(out, site));
	}
	vector_sort(out, compare_sites);
	return NULL;
}

// One of a row's frames, with what follows it in the stack.
struct visit {
	uint32_t row_plus_one;
	uint64_t weight;
	const struct frame *next;   // NULL at the leaf
	const struct frame *called; // the next that was not inlined here, or NULL
};

static struct symfold_error *add_callee(struct cost *cost, const struct visit *visit,
					const struct frame *frame)
{
	bool is_inlined = frame != visit->called;
	size_t at = 0;
	while (at < cost->callees.count && (cost->callees.items[at].name != frame->name ||
					    cost->callees.items[at].is_inlined != is_inlined))
		at++;
	if (at == cost->callees.count)
		TRY(vector_push(&cost->callees, (struct callee_cost){frame->name, is_inlined}));
	struct callee_cost callee = cost->callees.items[at];
	callee.weight += callee.last_row_plus_one != visit->row_plus_one ? visit->weight : 0;
	callee.last_row_plus_one = visit->row_plus_one;
	// The frequent ones drift to the front, which keeps the search short.
	cost->callees.items[at] = cost->callees.items[at / 2];
	cost->callees.items[at / 2] = callee;
	return NULL;
}

static struct symfold_error *add_visit(struct cost *cost, const struct visit *visit,
				       const struct frame *callee)
{
	if (!cost)
		return NULL;
	cost->inclusive += cost->last_row_plus_one != visit->row_plus_one ? visit->weight : 0;
	cost->last_row_plus_one = visit->row_plus_one;
	cost->exclusive += visit->next ? 0 : visit->weight;
	return callee ? add_callee(cost, visit, callee) : NULL;
}

static bool is_inlined_into(const struct frame *callee, const struct frame *caller)
{
	return callee->flags & FRAME_INLINED && callee->offset == caller->offset &&
	       callee->module == caller->module;
}

static struct symfold_error *add_row(const struct view *view, uint32_t index,
				     const struct frame_costs *costs)
{
	const struct view_row *row = &view->rows.items[index];
	struct stack stack = stack_table_get(view->stacks, row->stack);
	if (!stack.depth)
		stack = (struct stack){&view->no_frame, 1};
	// From the leaf up, so that the innermost copy of a function has the sample as its own.
	for (size_t i = stack.depth; i--;) {
		const struct frame_costs *of_frame = &costs[stack.frames[i]];
		if (!of_frame->function)
			continue;
		const struct frame *frame = &view->frames[stack.frames[i]];
		struct visit visit = {index + 1, row->weight};
		for (size_t after = i + 1; after < stack.depth && !visit.called; after++) {
			const struct frame *callee = &view->frames[stack.frames[after]];
			visit.next = visit.next ?: callee;
			visit.called = is_inlined_into(callee, frame) ? NULL : callee;
		}
		if (!visit.called && of_frame->function->last_row_plus_one != index + 1) {
			of_frame->function->self += row->weight;
			of_frame->line->self += row->weight;
			if (of_frame->instruction)
				of_frame->instruction->self += row->weight;
		}
		TRY(add_visit(of_frame->function, &visit, NULL));
		TRY(add_visit(of_frame->line, &visit, visit.next));
		TRY(add_visit(of_frame->instruction, &visit, visit.called));
	}
	return NULL;
}

static struct symfold_error *add_weights(struct annotation *annotation, const site_list *sites)
{
	const struct view *view = annotation->view;
	SCOPED(free) struct frame_costs *costs = NULL;
	TRY(ALLOCATE(costs, view->frame_count));
	VECTOR_FOR_EACH(site, sites) {
		struct annotated_function *function = &annotation->functions.items[site->function];
		costs[site->frame] = (struct frame_costs){
			.function = &function->cost,
			.line = &function->lines.items[site->line].cost,
			.instruction =
				annotation->options.with_instructions
					? &function->instructions.items[site->instruction].cost
					: NULL,
		};
	}
	for (uint32_t row = 0; row < view->rows.count; row++) {
		TRY(monitor_check(annotation->monitor));
		if (!view->rows.items[row].column)
			TRY(add_row(view, row, costs));
	}
	return NULL;
}

static int compare_callees(const void *left, const void *right)
{
	const struct callee_cost *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: COMPARE(a->name, b->name);
}

static struct symfold_error *finish_function(struct annotation *annotation,
					     struct annotated_function *function)
{
	VECTOR_FOR_EACH(line, &function->lines)
		vector_sort(&line->cost.callees, compare_callees);
	VECTOR_FOR_EACH(instruction, &function->instructions)
		vector_sort(&instruction->cost.callees, compare_callees);
	TRY(lines_put_heaviest_file_first(function));
	hot_regions_mark(annotation, function);
	return NULL;
}

struct symfold_error *annotation_create(const struct view *view,
					const struct annotation_options *options,
					struct monitor *monitor, struct annotation **out)
{
	SCOPED(annotation_destroy) struct annotation *annotation = NULL;
	TRY(ALLOCATE(annotation, 1));
	*annotation = (struct annotation){
		.view = view,
		.options = *options,
		.monitor = monitor,
		.sources = {.view = view, .provider = options->sources},
	};
	SCOPED_VALUE(vector_deinit) site_list sites = {0};
	TRY(list_sites(annotation, &sites));
	if (options->with_instructions)
		TRY(listing_build(annotation, &sites));
	TRY(lines_build(annotation, &sites));
	TRY(add_weights(annotation, &sites));
	VECTOR_FOR_EACH(function, &annotation->functions)
		TRY(finish_function(annotation, function));
	*out = TAKE(annotation);
	return NULL;
}

void annotation_destroy(struct annotation *annotation)
{
	if (!annotation)
		return;
	VECTOR_FOR_EACH(function, &annotation->functions) {
		VECTOR_FOR_EACH(line, &function->lines)
			vector_deinit(&line->cost.callees);
		VECTOR_FOR_EACH(instruction, &function->instructions)
			vector_deinit(&instruction->cost.callees);
		vector_deinit(&function->lines);
		vector_deinit(&function->bodies);
		vector_deinit(&function->instructions);
		vector_deinit(&function->inlined);
	}
	vector_deinit(&annotation->functions);
	source_files_deinit(&annotation->sources);
	arena_deinit(&annotation->texts);
	free(annotation);
}

bool annotation_has_skid(const struct annotation *annotation)
{
	const struct view *view = annotation->view;
	bool has_code = false;
	VECTOR_FOR_EACH(function, &annotation->functions) {
		VECTOR_FOR_EACH(body, &function->bodies)
			has_code |= !body->problem;
	}
	VECTOR_FOR_EACH(event, &view->profile->events) {
		const struct event_type *type = &event->type;
		if (type->name == view->event)
			return has_code && !type->is_precise &&
			       (type->follows_cpu || type->quantity == QUANTITY_COUNTER ||
				type->quantity == QUANTITY_WALL_TIME);
	}
	return false;
}
