// The search for one module's files: what is wanted, the best files so far, and each place
// that was tried. It lives only until the module is loaded. A fatal error is remembered, so
// try places freely and call search_check() at the end.
#ifndef SYMFOLD_SYMBOLS_FIND_SEARCH_H
#define SYMFOLD_SYMBOLS_FIND_SEARCH_H

#include "symbols/find/context.h"
#include "symbols/formats.h"

// A trace may know one identity under several paths.
struct module_use {
	const struct module *module;
	const uint64_t *offsets;
	size_t offset_count;
	enum evidence evidence; // for the identity
	// Those of the very file that ran, if it is at hand. They are no property of the
	// identity, since patchelf moves segments and keeps the build id.
	const struct segment_table *segments;
};

// Why names are missing. Nothing is if `text` is NULL.
struct reason {
	enum reason_code code;
	const char *text;
	const char *advice; // what the user can do, or NULL
};

struct search {
	struct search_context *context;

	// What is wanted.
	struct identity id;   // named, where a name is known
	uint64_t code_digest; // which of the files with that identity, or 0 for any
	bool is_code_proven;  // the digest is that of a file which is shown to have run
	enum module_form form;
	VECTOR(struct module_use) uses;
	bool may_download;
	bool is_standalone; // of no trace, so that offsets are the module's own addresses
	bool is_settled;    // nothing more is worth looking for
	// The description of an index that the caller already has, or NULL. The cache's files
	// went into that index, so only new ones are sought.
	const struct index_info *indexed;

	// What was found. The search owns the files' descriptors.
	struct symbol_file binary;    // ELF or Mach-O with code, or PE
	struct symbol_file debug;     // ELF debug file, dSYM, PDB or Breakpad
	struct symbol_file alternate; // dwz
	const char *package;	      // split DWARF, or NULL
	struct {
		struct buffer text; // an extract; see symbols/kernel/kallsyms.h
		const char *source;
		enum evidence evidence;
		bool is_stored;
	} kallsyms;
	const char *pdb_checksum;      // see struct finder_request
	int candidate_fd;	       // of the file that was opened last
	uint64_t candidate_zip_offset; // where that lay in its zip, or 0

	// What to tell the user.
	VECTOR(const char *) tried;
	struct reason problem; // the first outcome worse than "not found"
	bool server_skipped, miss_remembered;

	struct arena arena;
	struct symfold_error *failure;
};

typedef VECTOR(struct search *) search_list;

// `search` needs search_deinit() even on failure.
MUST_USE struct symfold_error *search_init(struct search *search, struct search_context *context,
					   struct module_use use);
void search_deinit(struct search *search);
MUST_USE struct symfold_error *search_check(struct search *search);
// Remembers `err`, which may be NULL, as the failure. True if there is none.
bool search_survives(struct search *search, struct symfold_error *err);

static inline const struct module *search_module(const struct search *search)
{
	return search->uses.items[0].module;
}

static inline bool search_is_for_kernel(const struct search *search)
{
	return search->form == FORM_LINUX_KERNEL || search->form == FORM_LINUX_MODULE;
}

// These strings live as long as the search, and are empty after a failure.
PRINTF_LIKE(2) const char *search_format(struct search *search, const char *format, ...);
const char *search_id_text(struct search *search, const struct identity *id);
// Where the module's file lay, without the kernel's remark that it was deleted.
const char *search_path_of(struct search *search, const struct module *module);
// Where an absolute `path` is under `root`, whose symbolic links must not lead out of it.
const char *search_rooted(struct search *search, const char *root, const char *path);
// The zip, for the path of a member as simpleperf writes it, unless that was unpacked in place.
// Otherwise `path`.
const char *search_file_behind(struct search *search, const char *path);
// What precedes the last slash, or ".".
const char *search_directory_of(struct search *search, const char *path);
// The directory that holds the trace at hand, or NULL.
const char *search_trace_directory(struct search *search);
// The variant of a cache entry whose identity is taken by a file with other code.
const char *search_code_variant(struct search *search);
void search_set_id(struct search *search, const struct identity *id, const char *name);

// Record what a place held. A refusal may also become the reason for missing names.
void search_note(struct search *search, const char *place, const char *outcome);
void search_refuse(struct search *search, const char *place, struct reason why);
// Settles a search because several files have its identity, and nothing shows which one ran.
void search_refuse_ambiguous(struct search *search);
// Consumes `err` as a refusal, or as the failure if it is fatal. True if it is NULL.
bool search_accepts(struct search *search, const char *place, struct symfold_error *err);

// Opens and examines the file at `file->path`, unpacked if need be; a cabinet sets `pdb_name`.
// If it is the zip that the module was mapped from, that is the module's member.
// Its descriptor is valid until the next file is opened, unless search_hold() copies it.
MUST_USE struct symfold_error *search_examine(struct search *search, struct symbol_file *file);
// The same, with the outcome recorded if it fails.
bool search_open(struct search *search, const char *path, struct symbol_file *out);
// The same for a file that has no path. Takes `fd`.
bool search_open_descriptor(struct search *search, int fd, const char *source,
			    struct symbol_file *out);
// ERROR_NOT_FOUND, saying what the file is instead, unless it has the identity and the code.
MUST_USE struct symfold_error *search_match(const struct search *search,
					    const struct symbol_file *file);
// Puts a copy of `file`, which may be another search's, in one of the search's own places.
void search_hold(struct search *search, struct symbol_file *place, const struct symbol_file *file);
// Holds a file that matches if it is better than the one of its kind so far.
void search_offer(struct search *search, const struct symbol_file *file);
// Checks and offers an open file, or the one at a path. True if it matched.
bool search_try_file(struct search *search, const struct symbol_file *file);
bool search_try(struct search *search, const char *path);

// The file that will give the names, or NULL.
const struct symbol_file *search_richest(const struct search *search);
bool search_has_debug_info(const struct search *search);
bool search_lacks_alternate(const struct search *search);
// Whether it is for a kernel module that each load may lay out in another way, as on arm64.
bool search_is_laid_out_at_load(const struct search *search);
// The binary's build id if the trace has only the start of it, and otherwise the search's own.
const struct identity *search_whole_id(const struct search *search);

#endif
