// Builds an index from a module's files, whatever their format.
#ifndef SYMFOLD_SYMBOLS_LOAD_INDEX_SOURCE_H
#define SYMFOLD_SYMBOLS_LOAD_INDEX_SOURCE_H

#include "base/monitor.h"
#include "symbols/formats.h"

// Everything is borrowed.
struct index_source {
	struct identity id;
	// NULL, or with no path, where there is no such file.
	const struct symbol_file *binary, *debug, *alternate;
	const char *package; // of split DWARF, or NULL
	// An extract, if its source is not NULL. It gives the names instead of any file, unless
	// it is needed to place the code of a file with DWARF.
	struct bytes kallsyms;
	const char *kallsyms_source;
	const char *const *sysroots;
	size_t sysroot_count;
	bool wants_details; // where the format gives them
	unsigned jobs;	    // as for workers_count()
	const struct monitor *monitor;
};

// What an index would say of itself, as far as the files' headers tell.
struct index_info index_source_forecast(const struct index_source *source);
bool index_source_is_breakpad(const struct index_source *source);
// Stands for the files that may hold the split units which an index lacks; 0 if none.
uint64_t index_source_split_stamp(const struct index_source *source, const char *missing_units);

// These are safe on any thread. ERROR_LIMIT means that asking for less may work.
MUST_USE struct symfold_error *index_source_build(const struct index_source *source,
						  struct wanted_addresses wanted,
						  struct index **out);
// Without reading DWARF.
MUST_USE struct symfold_error *index_source_build_symbols(const struct index_source *source,
							  struct wanted_addresses wanted,
							  struct index **out);
MUST_USE struct symfold_error *index_source_build_unwind_rules(const struct index_source *source,
							       struct index **out);

// For an index that is wanted for what it says of itself, and for no name.
static inline struct wanted_addresses no_addresses(void)
{
	static const uint64_t nowhere = UINT64_MAX - 1;
	return (struct wanted_addresses){&nowhere, 1};
}

#endif
