#include "write/pprof_order.h"

#include "base/hash.h"
#include "base/huge_pages.h"
#include "base/key_sort.h"
#include "query/path_sort.h"

struct sorter {
	const struct view *view;
	uint64_t *name_hashes;
	struct frame_rank *ranks; // by frame
	uint32_t *positions;	  // of each row's stack among the distinct ones
	sorted_paths sorted;
};

static void sorter_deinit(struct sorter *sorter)
{
	free(sorter->name_hashes);
	free(sorter->ranks);
	free(sorter->positions);
	vector_deinit(&sorter->sorted);
}

void pprof_order_deinit(struct pprof_order *order)
{
	free(order->rows);
	free(order->shared);
	free(order->chosen_frame);
}

static uint64_t mix_name(struct sorter *sorter, uint64_t hash, uint32_t name)
{
	uint64_t *known = &sorter->name_hashes[name];
	if (!*known)
		*known = hash_bytes(sorter->view->names[name], 0);
	return hash_pair(hash, *known);
}

static uint64_t hash_frame(struct sorter *sorter, const struct frame *frame)
{
	uint64_t hash = hash_pair(hash_pair(frame->offset, frame->line), frame->flags);
	hash = mix_name(sorter, mix_name(sorter, hash, frame->name), frame->qualified_name);
	hash = mix_name(sorter, hash, frame->file);
	if (frame->module == NO_ID)
		return hash;
	const struct profile_module *module = &sorter->view->profile->modules.items[frame->module];
	hash = mix_name(sorter, hash_pair(hash, module->kind), module->name);
	return mix_name(sorter, mix_name(sorter, hash, module->path), module->id);
}

static uint64_t hash_row(struct sorter *sorter, const struct view_row *row)
{
	const struct profile_thread *thread = &sorter->view->profile->threads.items[row->thread];
	uint64_t hash =
		hash_pair(hash_pair(thread->pid, thread->tid), hash_pair(row->weight, row->count));
	hash = mix_name(sorter, mix_name(sorter, hash, thread->name), thread->process_name);
	hash = mix_name(sorter, hash, thread->program_name);
	struct label_set labels = view_row_labels(sorter->view, row);
	for (size_t i = 0; i < labels.count; i++)
		hash += mix_name(sorter, mix_name(sorter, 0, labels.items[i].key),
				 labels.items[i].value);
	return hash;
}

static struct symfold_error *rank_frames(struct sorter *sorter, uint32_t *chosen_frame)
{
	const struct view *view = sorter->view;
	SCOPED(free) struct keyed_id *keys = NULL;
	TRY(ALLOCATE(keys, 2 * view->frame_count));
	TRY(ALLOCATE(sorter->ranks, view->frame_count));
	for (uint32_t id = 0; id < view->frame_count; id++)
		keys[id] = (struct keyed_id){hash_frame(sorter, &view->frames[id]), id};
	key_sort(keys, view->frame_count, keys + view->frame_count);
	uint32_t rank = 0, first = 0;
	for (size_t i = 0; i < view->frame_count; i++) {
		uint32_t id = keys[i].id;
		if (!i || memcmp(&view->frames[id], &view->frames[first], sizeof(struct frame))) {
			first = id;
			rank++;
		}
		chosen_frame[id] = first;
		sorter->ranks[id] = (struct frame_rank){rank, rank};
	}
	return NULL;
}

static struct symfold_error *sort_stacks(struct sorter *sorter, struct monitor *monitor)
{
	const struct view *view = sorter->view;
	SCOPED(free) struct path *paths = NULL;
	TRY(ALLOCATE_LARGE(paths, view->rows.count));
	TRY(ALLOCATE_LARGE(sorter->positions, view->rows.count));
	for (size_t i = 0; i < view->rows.count; i++) {
		const struct view_row *row = &view->rows.items[i];
		struct stack stack = stack_table_get(view->stacks, row->stack);
		paths[i] =
			(struct path){stack.frames, row->root == NO_ID ? view->no_frame : row->root,
				      (uint32_t)stack.depth + 1};
	}
	struct path_sort sort = {paths, view->rows.count, sorter->ranks, view->jobs, monitor};
	return path_sort_run(&sort, &sorter->sorted, sorter->positions);
}

// The rows of one stack go by the rest of what they hold.
static struct symfold_error *order_rows_of_stack(struct sorter *sorter, uint32_t *rows,
						 size_t count)
{
	SCOPED(free) struct keyed_id *keys = NULL;
	TRY(ALLOCATE(keys, 2 * count));
	for (size_t i = 0; i < count; i++)
		keys[i] = (struct keyed_id){hash_row(sorter, &sorter->view->rows.items[rows[i]]),
					    rows[i]};
	key_sort(keys, count, keys + count);
	for (size_t i = 0; i < count; i++)
		rows[i] = keys[i].id;
	return NULL;
}

// A counting sort by stack.
static struct symfold_error *sort_rows(struct sorter *sorter, struct pprof_order *out)
{
	const struct view *view = sorter->view;
	SCOPED(free) uint32_t *places = NULL;
	TRY(ALLOCATE_LARGE(places, sorter->sorted.count + 1));
	for (size_t i = 0; i < view->rows.count; i++)
		places[sorter->positions[i] + 1]++;
	for (size_t i = 0; i < sorter->sorted.count; i++)
		places[i + 1] += places[i];
	for (uint32_t i = 0; i < view->rows.count; i++)
		out->rows[places[sorter->positions[i]]++] = i;
	// Each stack's place has now moved to the end of its rows.
	for (size_t stack = 0, first = 0; stack < sorter->sorted.count; first = places[stack++]) {
		out->shared[first] = sorter->sorted.items[stack].shared;
		if (places[stack] - first == 1)
			continue;
		TRY(order_rows_of_stack(sorter, out->rows + first, places[stack] - first));
		size_t depth =
			stack_table_get(view->stacks, view->rows.items[out->rows[first]].stack)
				.depth;
		for (size_t i = first + 1; i < places[stack]; i++)
			out->shared[i] = (uint32_t)depth + 1;
	}
	return NULL;
}

struct symfold_error *pprof_order_find(const struct view *view, struct monitor *monitor,
				       struct pprof_order *out)
{
	SCOPED_VALUE(sorter_deinit) struct sorter sorter = {.view = view};
	TRY(ALLOCATE(sorter.name_hashes, view->name_count));
	TRY(ALLOCATE_LARGE(out->rows, view->rows.count));
	TRY(ALLOCATE_LARGE(out->shared, view->rows.count));
	TRY(ALLOCATE(out->chosen_frame, view->frame_count));
	TRY(rank_frames(&sorter, out->chosen_frame));
	TRY(sort_stacks(&sorter, monitor));
	return sort_rows(&sorter, out);
}
