#include "analysis/spanning_tree.h"

struct waiting {
	double priority;
	uint32_t rank; // its node's place in the tree's order
};

// A node that is in the tree has the highest mark, so no flood passes through it.
enum mark { UNSEEN, SEEN, COVERED, IN_TREE };

struct walk {
	const struct heap_graph *graph;
	const double *priority_of_label;
	const struct monitor *monitor;
	struct spanning_tree *tree;
	VECTOR(struct waiting) queue; // a binary heap
	VECTOR(uint8_t) marks;
	u32_vector frontier, sources;
};

static void walk_deinit(struct walk *walk)
{
	vector_deinit(&walk->queue);
	vector_deinit(&walk->marks);
	vector_deinit(&walk->frontier);
	vector_deinit(&walk->sources);
}

void spanning_tree_deinit(struct spanning_tree *tree)
{
	vector_deinit(&tree->parents);
	vector_deinit(&tree->order);
}

static bool goes_first(struct waiting a, struct waiting b)
{
	return a.priority > b.priority || (a.priority == b.priority && a.rank < b.rank);
}

static struct symfold_error *adopt(struct walk *walk, uint32_t node, uint32_t parent,
				   double priority)
{
	struct waiting added = {priority, (uint32_t)walk->tree->order.count};
	walk->marks.items[node] = IN_TREE;
	walk->tree->parents.items[node] = parent;
	TRY(vector_push(&walk->tree->order, node));
	TRY(vector_push(&walk->queue, added));
	struct waiting *queue = walk->queue.items;
	size_t at = walk->queue.count - 1;
	for (; at && goes_first(added, queue[(at - 1) / 2]); at = (at - 1) / 2)
		queue[at] = queue[(at - 1) / 2];
	queue[at] = added;
	return NULL;
}

static struct waiting take_first(struct walk *walk)
{
	struct waiting *queue = walk->queue.items;
	struct waiting first = queue[0], moved = queue[--walk->queue.count];
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < walk->queue.count; at = child) {
		child +=
			child + 1 < walk->queue.count && goes_first(queue[child + 1], queue[child]);
		if (goes_first(moved, queue[child]))
			break;
		queue[at] = queue[child];
	}
	queue[at] = moved;
	return first;
}

static double own_priority(const struct walk *walk, uint32_t node)
{
	return walk->priority_of_label[walk->graph->labels.items[node]];
}

static struct symfold_error *drain(struct walk *walk)
{
	const uint32_t *starts = walk->graph->child_starts.items;
	while (walk->queue.count) {
		TRY(monitor_check(walk->monitor));
		struct waiting first = take_first(walk);
		uint32_t node = walk->tree->order.items[first.rank];
		for (uint32_t edge = starts[node]; edge < starts[node + 1]; edge++) {
			uint32_t child = walk->graph->children.items[edge];
			if (walk->marks.items[child] != IN_TREE)
				TRY(adopt(walk, child, node,
					  own_priority(walk, child) + first.priority / 10));
		}
	}
	return NULL;
}

// Raises to `mark` all that `start` leads to.
static struct symfold_error *flood(struct walk *walk, uint32_t start, enum mark mark)
{
	const uint32_t *starts = walk->graph->child_starts.items;
	walk->marks.items[start] = mark;
	TRY(vector_push(&walk->frontier, start));
	while (walk->frontier.count) {
		uint32_t node = walk->frontier.items[--walk->frontier.count];
		for (uint32_t edge = starts[node]; edge < starts[node + 1]; edge++) {
			uint32_t child = walk->graph->children.items[edge];
			if (walk->marks.items[child] >= mark)
				continue;
			walk->marks.items[child] = mark;
			TRY(vector_push(&walk->frontier, child));
		}
	}
	return NULL;
}

// Queues the unreached nodes that no other leads to, one for each cycle. No flood's
// start can be reached from an earlier one's, so going back over the starts, one that
// is not yet covered has nothing above it.
static struct symfold_error *adopt_orphans(struct walk *walk)
{
	for (uint32_t node = 0; node < walk->marks.count; node++) {
		if (walk->marks.items[node] != UNSEEN)
			continue;
		TRY(vector_push(&walk->sources, node));
		TRY(flood(walk, node, SEEN));
	}
	for (size_t i = walk->sources.count; i--;) {
		uint32_t *source = &walk->sources.items[i];
		if (walk->marks.items[*source] == SEEN)
			TRY(flood(walk, *source, COVERED));
		else
			*source = NO_ID;
	}
	VECTOR_FOR_EACH(source, &walk->sources) {
		if (*source != NO_ID)
			TRY(adopt(walk, *source, walk->graph->orphanage,
				  own_priority(walk, *source)));
	}
	return NULL;
}

struct symfold_error *spanning_tree_build(const struct heap_graph *graph,
					  const double *priority_of_label,
					  const struct monitor *monitor, struct spanning_tree *out)
{
	SCOPED_VALUE(walk_deinit) struct walk walk = {graph, priority_of_label, monitor, out};
	TRY(vector_resize(&walk.marks, graph->labels.count));
	TRY(vector_resize(&out->parents, graph->labels.count));
	TRY(adopt(&walk, graph->root, NO_ID, 0));
	TRY(adopt(&walk, graph->orphanage, NO_ID, 0));
	TRY(drain(&walk));
	TRY(adopt_orphans(&walk));
	return drain(&walk);
}
