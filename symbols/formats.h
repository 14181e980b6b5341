// The formats of symbol files, each a folder and a row in formats.c. A file's head and headers
// tell its kind, its identity and how much it knows. The rest is parsed only in the indexer.
#ifndef SYMFOLD_SYMBOLS_FORMATS_H
#define SYMFOLD_SYMBOLS_FORMATS_H

#include "cache/push.h"
#include "symbols/elf/elf_probe.h"
#include "symbols/index/file_parts.h"
#include "symbols/index/job.h"

struct symbol_file;

struct symbol_format {
	const char *name;
	// Whether a file's first bytes are of this format. If it is NULL, so are the next two.
	bool (*probe)(struct bytes head);
	// How long such a file says it is: UINT64_MAX if it does not say, 0 if its head is not
	// valid.
	uint64_t (*stated_size)(struct bytes head);
	// NULL unless a file may hold several modules. Each is then examined and indexed by itself.
	struct symfold_error *(*list_parts)(struct bytes content, struct file_parts *out);
	// Sets the kind, the identity and the richness, and what is particular to the format.
	struct symfold_error *(*examine)(struct bytes content, struct symbol_file *out);
	// Only the indexer may call these two.
	struct symfold_error *(*index)(struct index_job *job);
	// Sets `*found` if there is source text anywhere in the file, even where an index would not
	// take it. An error means that this cannot be told. NULL if the format has no place for
	// text.
	struct symfold_error *(*find_source_text)(struct bytes content, bool *found);
	// Its addresses count from the binary's lowest segment, and are not the binary's own.
	bool counts_from_lowest_segment;
	bool gives_details; // see index/details.h
};

// NULL if there is none of that name.
const struct symbol_format *symbol_format_named(const char *name);

// It borrows nothing from the file, so it may be copied.
struct symbol_file {
	const char *path;   // to open; NULL if there is no file
	const char *source; // what to call it
	bool in_cache;
	uint64_t size;
	int64_t modified_unix_ns;
	int fd; // borrowed; if it is above 0, it is read instead of `path`

	const struct symbol_format *format;
	size_t part_offset, part_size; // the module's share of the file
	// An ELF or Mach-O file with code is a binary, even if it holds debug information too.
	enum cache_kind kind;
	struct identity id; // without a name
	enum index_richness richness;
	// Formats other than ELF set at most the segments and the code digest.
	struct elf_probe headers;
	uint64_t image_base; // of a PE: the address that its RVAs count from
	// A PE's PDB. For Breakpad, only the name is set.
	struct identity pdb_id;
	char pdb_name[NAME_MAX + 1];
};

// Fills all but the first six members. ERROR_UNSUPPORTED if it is no symbol file.
MUST_USE struct symfold_error *symbol_file_examine(struct bytes content, struct symbol_file *out);
// Of a file with several modules, that describes the first, and this the wanted one if it is there.
MUST_USE struct symfold_error *symbol_file_examine_for(struct bytes content,
						       const struct identity *wanted,
						       struct symbol_file *out);
// Lists none unless the file's format may hold several modules.
MUST_USE struct symfold_error *symbol_file_list_parts(struct bytes content, struct file_parts *out);
// ERROR_NOT_FOUND, saying what the file is instead, unless it belongs to `id`.
MUST_USE struct symfold_error *symbol_file_match(const struct symbol_file *file,
						 const struct identity *id);
// Judges a symbol file by its kind and its identity. Its context is unused.
cache_check symbol_file_check;
cache_traits_reader symbol_file_traits;
// The most that a symbol file or cabinet with this head can plausibly hold, so that a wrong or
// endless download can be cut short: UINT64_MAX if the head does not say, and 0 if it begins no
// such file.
uint64_t symbol_file_most_bytes(struct bytes head);

// Of a module's two files, the one that will give the names. Either may be NULL.
const struct symbol_file *symbol_files_richest(const struct symbol_file *binary,
					       const struct symbol_file *debug);
// What their index will say of its richness and layout, as far as their headers tell.
struct index_info symbol_files_describe(const struct symbol_file *binary,
					const struct symbol_file *debug);

// An ELF or Mach-O file with no build id is known by a hash of its content instead. No
// server has such an identity.
bool identity_is_content_hash(const struct identity *id);

#endif
