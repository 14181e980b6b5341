// The kernel's list of its symbols: lines of "ADDRESS TYPE NAME", followed by a
// tab and "[MODULE]" for those outside the kernel's own image.
#ifndef SYMFOLD_SYMBOLS_KALLSYMS_H
#define SYMFOLD_SYMBOLS_KALLSYMS_H

#include "symbols/index_builder.h"

struct kallsyms_line {
	uint64_t address; // 0 if the kernel hides it
	char type;
	struct bytes name;
	struct bytes module; // with its brackets; empty for the kernel's own
};

bool kallsyms_parse_line(struct bytes text, struct kallsyms_line *out);
// The address of one of the kernel's own symbols, or 0.
uint64_t kallsyms_find(struct bytes text, const char *name);
// Appends the lines of one module ("" for the kernel's own) with addresses that
// count from `base`. Appends nothing if the addresses are hidden.
void kallsyms_extract(struct buffer *out, struct bytes text, const char *module, uint64_t base);
// Adds the code of an extract.
MUST_USE struct symfold_error *kallsyms_index(struct bytes extract, struct index_builder *builder,
					      struct index_info *info);

#endif
