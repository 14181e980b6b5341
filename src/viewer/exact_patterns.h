// Patterns for a frame's menu. Views show one name, but patterns see
// `module!function`, ignore case, and give meaning to much punctuation.
#ifndef SYMFOLD_VIEWER_EXACT_PATTERNS_H
#define SYMFOLD_VIEWER_EXACT_PATTERNS_H

#include "viewer/explorer.h"

// Each is empty if there is none.
struct exact_patterns {
	struct buffer function; // matches the frames of one shown name
	struct buffer module;	// and all those of their modules
	// Groups apply first, and have given some frames of those modules names that `module` does
	// not match.
	bool module_is_grouped;
};

// `out` starts zeroed, and needs exact_patterns_deinit() even after a failure.
MUST_USE struct symfold_error *exact_patterns_find(const struct exploration *exploration,
						   struct bytes name, struct exact_patterns *out);
// The same for a module as a table by module names it. `function` stays empty.
MUST_USE struct symfold_error *exact_patterns_of_module(const struct exploration *exploration,
							struct bytes label,
							struct exact_patterns *out);
// Whether the frame is in a module that a pattern can match.
bool exact_patterns_know_module(const struct view *view, const struct frame *frame);
void exact_patterns_deinit(struct exact_patterns *patterns);

#endif
