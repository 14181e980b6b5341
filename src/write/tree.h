// The call tree as a table, with a row for each node.
#ifndef SYMFOLD_WRITE_TREE_H
#define SYMFOLD_WRITE_TREE_H

#include "query/call_tree.h"
#include "write/report.h"

struct tree_style {
	enum report_format format;
	bool inverted; // the tree's stacks run from leaf to root
};

// It has "when" columns if the view has times. Text says what was pruned.
MUST_USE struct symfold_error *tree_write(const struct call_tree *tree, struct tree_style style,
					  struct monitor *monitor, struct output *output);

#endif
