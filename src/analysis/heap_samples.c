#include "analysis/heap_samples.h"

#include "analysis/spanning_tree.h"
#include "base/limits.h"

// A distinct chain of labels from a root.
struct path {
	uint32_t parent, label, depth;
	uint32_t first_object; // of a list, or NO_ID
};

struct sampler {
	const struct derivation_setup *setup;
	struct heap_graph graph;
	struct spanning_tree tree;
	VECTOR(struct path) paths;
	struct map path_of_key; // by parent and label
	// By node: its path. Once all paths are known, an object's entry becomes the next object
	// that has the same path.
	u32_vector links;
	uint32_t elision; // the label that stands for the owners past the limit
	u32_vector frames;
};

static void sampler_deinit(struct sampler *sampler)
{
	heap_graph_deinit(&sampler->graph);
	spanning_tree_deinit(&sampler->tree);
	vector_deinit(&sampler->paths);
	map_deinit(&sampler->path_of_key);
	vector_deinit(&sampler->links);
	vector_deinit(&sampler->frames);
}

static struct symfold_error *build_tree(struct sampler *sampler)
{
	const struct trace *trace = sampler->setup->trace;
	SCOPED_VALUE(vector_deinit) VECTOR(double) priority_of_label = {0};
	TRY(vector_resize(&priority_of_label, trace->frames.count));
	for (size_t label = 0; label < trace->frames.count; label++) {
		uint32_t name = trace->frames.items[label].function;
		TRY(priorities_find(sampler->setup->priorities,
				    string_pool_bytes(&trace->strings, name),
				    &priority_of_label.items[label]));
	}
	return spanning_tree_build(&sampler->graph, priority_of_label.items, trace->monitor,
				   &sampler->tree);
}

static struct symfold_error *extend(struct sampler *sampler, uint32_t label, uint32_t *path)
{
	uint64_t *known_plus_one;
	TRY(map_slot(&sampler->path_of_key, map_key(*path, label), &known_plus_one));
	if (!*known_plus_one) {
		uint32_t depth = *path == NO_ID ? 1 : sampler->paths.items[*path].depth + 1;
		TRY(vector_push(&sampler->paths, (struct path){*path, label, depth, NO_ID}));
		*known_plus_one = sampler->paths.count;
	}
	*path = (uint32_t)*known_plus_one - 1;
	return NULL;
}

// A list of a million links must not make a million stacks, each deeper than the last.
// So a run of one type is one frame, and past a depth only the object's own type is kept.
static struct symfold_error *descend(struct sampler *sampler, uint32_t label, uint32_t *path)
{
	if (*path == NO_ID)
		return extend(sampler, label, path);
	struct path owner = sampler->paths.items[*path];
	if (owner.label == label)
		return NULL;
	if (owner.depth == LIMIT_HEAP_OWNERS)
		TRY(extend(sampler, sampler->elision, path));
	else if (owner.depth > LIMIT_HEAP_OWNERS)
		*path = owner.parent;
	return extend(sampler, label, path);
}

static struct symfold_error *find_paths(struct sampler *sampler, size_t object_count)
{
	TRY(vector_resize(&sampler->links, sampler->graph.labels.count));
	uint32_t *links = sampler->links.items;
	VECTOR_FOR_EACH(node, &sampler->tree.order) {
		uint32_t parent = sampler->tree.parents.items[*node];
		links[*node] = parent == NO_ID ? NO_ID : links[parent];
		TRY(descend(sampler, sampler->graph.labels.items[*node], &links[*node]));
	}
	for (size_t object = object_count; object--;) {
		struct path *path = &sampler->paths.items[links[object]];
		links[object] = path->first_object;
		path->first_object = (uint32_t)object;
	}
	return NULL;
}

static struct symfold_error *emit_path(struct sampler *sampler,
				       const struct heap_snapshot *snapshot, uint32_t id)
{
	const struct path *paths = sampler->paths.items;
	sampler->frames.count = 0;
	for (uint32_t path = id; path != NO_ID; path = paths[path].parent)
		TRY(vector_push(&sampler->frames, paths[path].label));
	struct event event = {
		.kind = EVENT_SAMPLE,
		.type = sampler->setup->type,
		.time_ns = snapshot->time_ns,
		.pid = snapshot->pid,
		.tid = snapshot->tid,
		.cpu = NO_ID,
		.stack = {.named_frames = sampler->frames.items,
			  .depth = paths[id].depth,
			  .key = map_key(snapshot->pid, id + 1)},
	};
	for (uint32_t object = paths[id].first_object; object != NO_ID;
	     object = sampler->links.items[object]) {
		event.sample.weight = snapshot->objects.items[object].size;
		TRY(event_emit(sampler->setup->samples, &event));
	}
	return NULL;
}

struct symfold_error *heap_samples_emit(struct heap_snapshot *snapshot, struct map *label_of_type,
					const struct derivation_setup *setup)
{
	SCOPED_VALUE(sampler_deinit) struct sampler sampler = {.setup = setup};
	TRY(trace_add_marker(setup->trace, BYTES_LITERAL("[more owners]"), &sampler.elision));
	TRY(heap_graph_build(snapshot, label_of_type, setup->trace, &sampler.graph));
	TRY(build_tree(&sampler));
	TRY(find_paths(&sampler, snapshot->objects.count));
	for (uint32_t id = 0; id < sampler.paths.count; id++) {
		TRY(monitor_check(setup->trace->monitor));
		TRY(emit_path(&sampler, snapshot, id));
	}
	return NULL;
}
