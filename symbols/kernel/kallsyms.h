// The kernel's list of its symbols: lines of "ADDRESS TYPE NAME", followed by a
// tab and "[MODULE]" for those outside the kernel's own image.
#ifndef SYMFOLD_SYMBOLS_KERNEL_KALLSYMS_H
#define SYMFOLD_SYMBOLS_KERNEL_KALLSYMS_H

#include "symbols/index/job.h"

#define KALLSYMS_FORMAT "kallsyms"

// The kernel's text starts within so much of kallsyms, after any per-CPU data.
enum { KALLSYMS_HEAD_BYTES = 128 << 10 };

// The address of one of the kernel's own symbols, or 0.
uint64_t kallsyms_find(struct bytes text, const char *name);
// These append an extract, or nothing if the addresses are hidden: the kernel's own
// lines, or those of one "[MODULE]" with addresses that count from `base`.
void kallsyms_extract_kernel(struct buffer *out, struct bytes text);
void kallsyms_extract_module(struct buffer *out, struct bytes text, const char *module,
			     uint64_t base);
// Appends an extract that names the wanted addresses as the whole one would, and
// is many times quicker to index.
MUST_USE struct symfold_error *kallsyms_narrow(struct bytes extract, struct wanted_addresses wanted,
					       struct buffer *out);
// Appends the code symbols of an extract, whose names they borrow.
MUST_USE struct symfold_error *kallsyms_list_code(struct bytes extract, symbol_list *out);
// Adds the code of an extract.
MUST_USE struct symfold_error *kallsyms_index(struct bytes extract, struct index_builder *builder,
					      struct index_info *info);
// The same for the job's extract, narrowed if that helps.
MUST_USE struct symfold_error *kallsyms_index_job(struct index_job *job);

#endif
