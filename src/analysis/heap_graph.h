// A heap snapshot as a graph, with its roots grouped as dotnet-gcdump groups them.
#ifndef SYMFOLD_ANALYSIS_HEAP_GRAPH_H
#define SYMFOLD_ANALYSIS_HEAP_GRAPH_H

#include "analysis/heap_snapshot.h"
#include "base/map.h"
#include "model/trace.h"

// The first nodes are the snapshot's objects, and the rest group its roots.
struct heap_graph {
	u32_vector labels; // of each node: an id in `trace.frames`
	// The children of node n are those from `child_starts[n]` up to `child_starts[n + 1]`.
	u32_vector child_starts, children;
	uint32_t root;
	uint32_t orphanage; // has no children here; takes what the root does not reach
};

// Sorts the snapshot's objects and frees its edges. `label_of_type` gains the types that
// were never described. `out` starts zeroed, and needs heap_graph_deinit() even after a failure.
MUST_USE struct symfold_error *heap_graph_build(struct heap_snapshot *snapshot,
						struct map *label_of_type, struct trace *trace,
						struct heap_graph *out);
void heap_graph_deinit(struct heap_graph *graph);

#endif
