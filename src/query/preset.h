// Names for the pattern lists that people use most.
#ifndef SYMFOLD_QUERY_PRESET_H
#define SYMFOLD_QUERY_PRESET_H

#include "base/bytes.h"
#include "base/error.h"
#include "query/view.h"

struct preset {
	const char *name, *summary;
	const char *group; // a pattern list, or NULL
	// These go by what the trace says of a frame, which no pattern can see.
	uint32_t fold_flags;
	bool spares_own_code, folds_system_code, merges_templates;
};

// NULL past the last.
const struct preset *preset_at(size_t index);
// ERROR_USAGE, listing the presets, for an unknown name.
MUST_USE struct symfold_error *preset_find(struct bytes name, const struct preset **out);

// Whether one of the named presets merges templates. Unknown names are ignored.
bool preset_merges_templates(const pattern_lists *names);

// False for the kernel, system and standard libraries, language runtimes and code in no module.
bool preset_is_own_code(const struct view *view, const struct frame *frame);

#endif
