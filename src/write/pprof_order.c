#include "write/pprof_order.h"

#include "base/hash.h"
#include "query/path_sort.h"

struct sort_key {
	uint64_t hash;
	uint32_t index;
};

struct sorter {
	const struct view *view;
	uint64_t *name_hashes;
	struct frame_rank *ranks; // by frame
	uint32_t *positions;	  // of each row's stack among the distinct ones
};

static void sorter_deinit(struct sorter *sorter)
{
	free(sorter->name_hashes);
	free(sorter->ranks);
	free(sorter->positions);
}

void pprof_order_deinit(struct pprof_order *order)
{
	free(order->rows);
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

static int compare_keys(const void *a_pointer, const void *b_pointer)
{
	const struct sort_key *a = a_pointer, *b = b_pointer;
	return COMPARE(a->hash, b->hash) ?: COMPARE(a->index, b->index);
}

static struct symfold_error *rank_frames(struct sorter *sorter, uint32_t *chosen_frame)
{
	const struct view *view = sorter->view;
	SCOPED(free) struct sort_key *keys = NULL;
	TRY(ALLOCATE(keys, view->frame_count));
	TRY(ALLOCATE(sorter->ranks, view->frame_count));
	for (uint32_t id = 0; id < view->frame_count; id++)
		keys[id] = (struct sort_key){hash_frame(sorter, &view->frames[id]), id};
	qsort(keys, view->frame_count, sizeof(*keys), compare_keys);
	uint32_t rank = 0, first = 0;
	for (size_t i = 0; i < view->frame_count; i++) {
		uint32_t id = keys[i].index;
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
	TRY(ALLOCATE(paths, view->rows.count));
	TRY(ALLOCATE(sorter->positions, view->rows.count));
	for (size_t i = 0; i < view->rows.count; i++) {
		const struct view_row *row = &view->rows.items[i];
		struct stack stack = stack_table_get(view->stacks, row->stack);
		paths[i] =
			(struct path){stack.frames, row->root == NO_ID ? view->no_frame : row->root,
				      (uint32_t)stack.depth + 1};
	}
	SCOPED_VALUE(vector_deinit) sorted_paths sorted = {0};
	struct path_sort sort = {paths, view->rows.count, sorter->ranks, view->jobs, monitor};
	return path_sort_run(&sort, &sorted, sorter->positions);
}

// A counting sort by stack, and then each stack's few rows by the rest of what they hold.
static struct symfold_error *sort_rows(struct sorter *sorter, uint32_t *out)
{
	const struct view *view = sorter->view;
	size_t count = view->rows.count;
	SCOPED(free) struct sort_key *keys = NULL;
	SCOPED(free) uint32_t *places = NULL;
	TRY(ALLOCATE(keys, count));
	TRY(ALLOCATE(places, count + 1));
	for (size_t i = 0; i < count; i++)
		places[sorter->positions[i] + 1]++;
	for (size_t i = 0; i < count; i++)
		places[i + 1] += places[i];
	for (uint32_t i = 0; i < count; i++)
		keys[places[sorter->positions[i]]++] =
			(struct sort_key){hash_row(sorter, &view->rows.items[i]), i};
	// Each stack's place has now moved to the end of its rows.
	for (size_t stack = 0, first = 0; first < count; first = places[stack++]) {
		if (places[stack] - first > 1)
			qsort(keys + first, places[stack] - first, sizeof(*keys), compare_keys);
	}
	for (size_t i = 0; i < count; i++)
		out[i] = keys[i].index;
	return NULL;
}

struct symfold_error *pprof_order_find(const struct view *view, struct monitor *monitor,
				       struct pprof_order *out)
{
	SCOPED_VALUE(sorter_deinit) struct sorter sorter = {.view = view};
	TRY(ALLOCATE(sorter.name_hashes, view->name_count));
	TRY(ALLOCATE(out->rows, view->rows.count));
	TRY(ALLOCATE(out->chosen_frame, view->frame_count));
	TRY(rank_frames(&sorter, out->chosen_frame));
	TRY(sort_stacks(&sorter, monitor));
	return sort_rows(&sorter, out->rows);
}
