// What a format is given to index one module, and where it leaves the result.
#ifndef SYMFOLD_SYMBOLS_INDEX_JOB_H
#define SYMFOLD_SYMBOLS_INDEX_JOB_H

#include "symbols/index/symbol_list.h"

enum file_role {
	FILE_BINARY, // gives segments, PLT stubs and unwind rules; may hold debug information too
	FILE_DEBUG,  // a separate debug file, a PDB or a Breakpad file
	FILE_ALTERNATE, // the dwz file
	FILE_PACKAGE,	// of split DWARF
	FILE_KALLSYMS,	// an extract, which gives the names or places a kernel module's code
	FILE_ROLE_COUNT,
};

struct job_file {
	struct bytes content; // from file_map(); its data is NULL if there is no such file
	struct bytes part;    // the module's share of that: all, unless it has several
	const char *path;     // only for finding the files beside it; may be ""
};

struct index_job {
	// The binary and the debug file are of the format's own kind.
	struct job_file files[FILE_ROLE_COUNT];
	symbol_list loaded_symbols; // where the kernel put a module's functions, if that is known
	const char *const *sysroots;
	size_t sysroot_count;
	unsigned jobs;		 // as for workers_count()
	bool skips_dwarf;	 // use only symbol tables
	bool wants_unwind_rules; // all of them, in place of names

	struct index_builder *builder;
	// Already says what the files' headers tell. The buffers become its strings and table.
	struct index_info info;
	struct buffer warning, missing_units, unwind_table;
};

void index_job_deinit(struct index_job *job);
// Damage costs only what it touches. This passes a fatal `err` on. It consumes any other,
// and keeps the first as the index's warning.
MUST_USE struct symfold_error *index_job_tolerate(struct index_job *job, struct symfold_error *err);
// Writes the index into the empty `out`.
MUST_USE struct symfold_error *index_job_finish(struct index_job *job, struct buffer *out);

#endif
