// The flame graph: one SVG file that holds its own style and script. It is a
// complete picture without the script, which adds zoom and search and fits it to the window.
#ifndef SYMFOLD_WRITE_FLAME_H
#define SYMFOLD_WRITE_FLAME_H

#include "base/output.h"
#include "write/palette.h"

enum { FLAME_LEAST_WIDTH = 100, FLAME_MOST_WIDTH = 1000000 };

// Strings are borrowed, and NULL is their default.
struct flame_options {
	// Optional, for a diff: a path of each side.
	const char *path_before, *path_after;
	const char *title, *subtitle, *count_name;
	unsigned width;	    // in pixels; 0 fits the window
	double least_width; // of a frame that is drawn
	bool least_width_is_percent;
	bool invert, icicle;
	const struct palette *palette;
};

// clang-format off
#define FLAME_DEFAULTS {.least_width = 0.1}
// clang-format on

// In a diff, a frame's width is the mean of both sides, so that what vanished is
// still there, and its colour is its change.
MUST_USE struct symfold_error *flame_write(const struct view *view,
					   const struct flame_options *options,
					   struct monitor *monitor, struct output *output);

#endif
