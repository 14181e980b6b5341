// Patterns for a frame's menu. Views show one name, but patterns see
// `module!function`, ignore case, and give meaning to much punctuation.
#ifndef SYMFOLD_VIEWER_EXACT_PATTERNS_H
#define SYMFOLD_VIEWER_EXACT_PATTERNS_H

#include "viewer/explorer.h"

// Each is empty if there is none.
struct exact_patterns {
	struct buffer function; // matches the frames of one shown name
	struct buffer module;	// and all those of their modules
};

// `out` starts zeroed, and needs exact_patterns_deinit() even after a failure.
MUST_USE struct symfold_error *exact_patterns_find(const struct exploration *exploration,
						   struct bytes name, struct exact_patterns *out);
void exact_patterns_deinit(struct exact_patterns *patterns);

#endif
