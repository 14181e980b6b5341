// What the colours of a flame graph mean.
#ifndef SYMFOLD_WRITE_FLAME_LEGEND_H
#define SYMFOLD_WRITE_FLAME_LEGEND_H

#include "query/call_tree.h"
#include "write/flame.h"

struct legend_entry {
	enum { SWATCH_FILLED, SWATCH_OUTLINED, SWATCH_NONE } swatch;
	uint32_t color;
	const char *label;
	unsigned x, row; // x is in pixels from the legend's left edge
};

struct flame_legend {
	VECTOR(struct legend_entry) entries;
	unsigned row_count;	 // at least 1
	struct module_hues hues; // for the palette by module
	struct arena labels;
};

// Explains the frames of `tree` that are drawn, in rows of `width` pixels. `legend` starts zeroed.
MUST_USE struct symfold_error *flame_legend_init(struct flame_legend *legend,
						 const struct call_tree *tree,
						 const struct flame_options *options,
						 unsigned width);
void flame_legend_deinit(struct flame_legend *legend);
// `y` is the first row's baseline.
void flame_legend_write(const struct flame_legend *legend, unsigned x, unsigned y,
			struct output *output);

#endif
