// The colours of flame graphs. A name has the same colour in every graph, unless two modules
// compete for one hue.
#ifndef SYMFOLD_WRITE_PALETTE_H
#define SYMFOLD_WRITE_PALETTE_H

#include "query/view.h"

enum code_kind {
	CODE_USER,
	CODE_INLINED,
	CODE_JIT,
	CODE_KERNEL,
	// No frame is of these two kinds. They colour the parts of any frame in which its threads
	// waited, and in which their state is not known.
	CODE_WAITING,
	CODE_STATE_UNKNOWN,
	CODE_NONE,
};

// NULL is the default, which tells the kinds of code apart.
struct palette;

// ERROR_USAGE, listing the palettes, for an unknown name.
MUST_USE struct symfold_error *palette_find(const char *name, const struct palette **out);
// Such a palette has no colours of its own; see `struct module_hues`.
bool palette_is_by_module(const struct palette *palette);
// By the frame's flags or, for folded text, by a final `_[k]`, `_[j]` or `_[i]`.
enum code_kind palette_kind_of(const struct view *view, uint32_t frame);
// For legends. Where a view tells waits, all code is of the kind CODE_USER.
const char *palette_kind_name(enum code_kind kind, const struct view *view);

// Colours are 0xRRGGBB.
uint32_t palette_color(const struct palette *palette, const struct view *view, uint32_t frame);
uint32_t palette_color_of_wait(const struct view *view, uint32_t frame);
// The middle of the default palette's range for that kind.
uint32_t palette_color_of_kind(enum code_kind kind);
// From -1, for what vanished, through 0 to 1, for what is new.
uint32_t palette_color_of_change(double change);

// More hues than this cannot be told apart.
enum { MODULE_HUE_COUNT = 8 };

// Which module has each hue. It starts zeroed, and borrows the names.
struct module_hues {
	struct bytes modules[MODULE_HUE_COUNT];
};

// Gives the module the hue that its name prefers, or else the next free one, and returns its
// colour. One hue must still be free.
uint32_t module_hues_add(struct module_hues *hues, struct bytes module);
// A module without a hue is of a pale colour that none of them has.
uint32_t module_hues_color(const struct module_hues *hues, const struct view *view, uint32_t frame);
uint32_t module_hues_color_of_others(void);

#endif
