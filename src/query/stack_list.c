#include "query/stack_list.h"

#include "base/huge_pages.h"

static int compare_texts(const void *a, const void *b)
{
	return bytes_compare(((const struct ranked_text *)a)->text,
			     ((const struct ranked_text *)b)->text);
}

void stack_list_rank(struct ranked_text *texts, size_t count)
{
	if (count)
		qsort(texts, count, sizeof(*texts), compare_texts);
	uint32_t rank = 0;
	for (size_t i = 0; i < count; i++) {
		rank += !i || !bytes_equal(texts[i - 1].text, texts[i].text);
		*texts[i].rank = rank;
	}
}

static struct symfold_error *rank_by_name(const struct view *view, struct frame_rank **out)
{
	SCOPED(free) uint32_t *name_ranks = NULL;
	SCOPED_VALUE(vector_deinit) VECTOR(struct ranked_text) texts = {0};
	TRY(ALLOCATE(name_ranks, view->name_count));
	for (size_t i = 0; i < view->frame_count; i++) {
		uint32_t name = view->frames[i].name;
		if (!name_ranks[name]++)
			TRY(vector_push(&texts, (struct ranked_text){view->names[name],
								     &name_ranks[name]}));
	}
	stack_list_rank(texts.items, texts.count);
	TRY(ALLOCATE(*out, view->frame_count));
	for (size_t i = 0; i < view->frame_count; i++) {
		uint32_t rank = name_ranks[view->frames[i].name];
		(*out)[i] = (struct frame_rank){rank, rank};
	}
	return NULL;
}

static struct path path_of(uint32_t root, struct stack stack)
{
	if (root != NO_ID)
		return (struct path){stack.frames, root, (uint32_t)stack.depth + 1};
	if (!stack.depth)
		return (struct path){0};
	return (struct path){stack.frames + 1, stack.frames[0], (uint32_t)stack.depth};
}

static struct symfold_error *invert_paths(struct path *paths, size_t count, u32_vector *storage)
{
	size_t frame_count = 0;
	for (size_t i = 0; i < count; i++)
		frame_count += paths[i].depth;
	TRY(vector_reserve(storage, frame_count + 1));
	uint32_t *next = storage->items;
	for (size_t i = 0; i < count; i++) {
		struct path path = paths[i];
		for (size_t depth = 0; depth < path.depth; depth++)
			next[path.depth - 1 - depth] = path_frame(path, depth);
		paths[i] = path_of(NO_ID, (struct stack){next, path.depth});
		next += path.depth;
	}
	return NULL;
}

static struct symfold_error *
gather_paths(struct stack_list *list, const struct stack_list_options *options, struct path *out)
{
	const struct view *view = list->view;
	for (size_t i = 0; i < view->rows.count; i++) {
		const struct view_row *row = &view->rows.items[i];
		out[i] = path_of(row->root, stack_table_get(view->stacks, row->stack));
		if (!out[i].depth && options->name_empty)
			out[i] = (struct path){NULL, view->no_frame, 1};
	}
	return options->invert ? invert_paths(out, view->rows.count, &list->inverted_frames) : NULL;
}

// Sets the list's stacks, with weights of 0, and `stack_of_row`.
static struct symfold_error *sort_paths(struct stack_list *list, const struct path *paths,
					size_t count, const struct frame_rank *ranks,
					struct monitor *monitor)
{
	SCOPED_VALUE(vector_deinit) sorted_paths sorted = {0};
	TRY(ALLOCATE_LARGE(list->stack_of_row, count));
	struct path_sort sort = {paths, count, ranks, list->view->jobs, monitor};
	TRY(path_sort_run(&sort, &sorted, list->stack_of_row));
	TRY(vector_reserve(&list->stacks, sorted.count));
	size_t column_count = list->view->columns.count;
	TRY(ALLOCATE_LARGE(list->weights, sorted.count * column_count));
	VECTOR_FOR_EACH(path, &sorted) {
		uint64_t *weights = list->weights + list->stacks.count * column_count;
		list->stacks.items[list->stacks.count++] =
			(struct listed_stack){paths[path->index], path->shared, weights};
	}
	return NULL;
}

static struct symfold_error *sum_states(struct stack_list *list)
{
	TRY(ALLOCATE(list->not_running_before, list->stacks.count + 1));
	struct not_running *before = list->not_running_before;
	for (size_t i = 0; i < list->view->rows.count; i++) {
		const struct view_row *row = &list->view->rows.items[i];
		struct not_running *sum = &before[list->stack_of_row[i] + 1];
		if (row->state == THREAD_WAITING)
			sum->waiting += row->weight;
		else if (row->state == THREAD_STATE_UNKNOWN && !row->column)
			sum->unknown += row->weight;
	}
	for (size_t i = 0; i < list->stacks.count; i++) {
		before[i + 1].waiting += before[i].waiting;
		before[i + 1].unknown += before[i].unknown;
	}
	return NULL;
}

struct symfold_error *stack_list_create(const struct view *view,
					const struct stack_list_options *options,
					struct monitor *monitor, struct stack_list **out)
{
	SCOPED(stack_list_destroy) struct stack_list *list = NULL;
	SCOPED(free) struct frame_rank *name_ranks = NULL;
	SCOPED(free) struct path *paths = NULL;
	TRY(ALLOCATE(list, 1));
	list->view = view;
	if (!options->ranks)
		TRY(rank_by_name(view, &name_ranks));
	TRY(ALLOCATE_LARGE(paths, view->rows.count));
	TRY(gather_paths(list, options, paths));
	TRY(sort_paths(list, paths, view->rows.count, options->ranks ?: name_ranks, monitor));
	for (size_t i = 0; i < view->rows.count; i++) {
		const struct view_row *row = &view->rows.items[i];
		list->weights[list->stack_of_row[i] * view->columns.count + row->column] +=
			row->weight;
	}
	if (view->tells_waits)
		TRY(sum_states(list));
	*out = TAKE(list);
	return NULL;
}

struct symfold_error *stack_list_of_paths(const struct view *view, struct weighted_paths source,
					  const struct frame_rank *ranks, struct monitor *monitor,
					  struct stack_list **out)
{
	SCOPED(stack_list_destroy) struct stack_list *list = NULL;
	TRY(ALLOCATE(list, 1));
	list->view = view;
	TRY(sort_paths(list, source.paths, source.count, ranks, monitor));
	for (size_t i = 0; i < source.count; i++)
		list->stacks.items[list->stack_of_row[i]].weights[0] += source.weights[i];
	*out = TAKE(list);
	return NULL;
}

void stack_list_destroy(struct stack_list *list)
{
	if (!list)
		return;
	vector_deinit(&list->stacks);
	free(list->stack_of_row);
	free(list->weights);
	free(list->not_running_before);
	vector_deinit(&list->inverted_frames);
	free(list);
}

// The first of the node's stacks whose next frame compares to `name` as `least` or more.
static uint32_t search(const struct stack_list *list, struct stack_node node, struct bytes name,
		       int least)
{
	uint32_t low = node.stacks.first, high = node.stacks.end;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		struct path path = list->stacks.items[middle].path;
		if (path.depth <= node.depth ||
		    bytes_compare(view_frame_name(list->view, path_frame(path, node.depth)), name) <
			    least)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct stack_node stack_list_child(const struct stack_list *list, struct stack_node parent,
				   struct bytes name)
{
	return (struct stack_node){{search(list, parent, name, 0), search(list, parent, name, 1)},
				   parent.depth + 1};
}
