// Gives every node of a heap one owner, by PerfView's rule: nodes claim their
// children in the order of their priorities, and breadth first among equals.
#ifndef SYMFOLD_ANALYSIS_SPANNING_TREE_H
#define SYMFOLD_ANALYSIS_SPANNING_TREE_H

#include "analysis/heap_graph.h"

// Zeroed before use.
struct spanning_tree {
	u32_vector parents; // by node; NO_ID for the graph's root and orphanage
	u32_vector order;   // every node, parents first
};

MUST_USE struct symfold_error *spanning_tree_build(const struct heap_graph *graph,
						   const double *priority_of_label,
						   const struct monitor *monitor,
						   struct spanning_tree *out);
void spanning_tree_deinit(struct spanning_tree *tree);

#endif
