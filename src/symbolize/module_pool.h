// The modules that a stream of questions has named.
//
// Work goes in rounds. First the questions at hand get their modules and say which addresses they
// want. Then the pool loads what is missing, and the questions are answered. A module's first load
// indexes only what those need, and its second the whole module. When the pool has grown too large,
// the end of a round empties it, so memory does not follow the number of modules.
#ifndef SYMFOLD_SYMBOLIZE_MODULE_POOL_H
#define SYMFOLD_SYMBOLIZE_MODULE_POOL_H

#include "symbolize/shown_names.h"
#include "symbols/symbolizer.h"

struct module_reference {
	struct bytes name; // a path or, where there is no such file, an identity
	struct bytes id;   // if it is not empty, `name` only says where the binary may be
	// It comes from a log. Without `id`, the user must have vouched for a file.
	bool is_logged;
	bool wants_details; // see symbols/index/details.h
	// Notice when the file is replaced, and seek a missing one again after a while.
	bool follows_changes;
};

// Valid until the round ends.
struct pooled_module {
	char *name;
	// From its file's headers, where it is known by a file.
	uint64_t image_base;	 // of a PE
	uint64_t lowest_address; // of an ELF file's segments
	bool is_stripped, is_32_bit;

	// After a load, it has either symbols in the answer, or an error.
	struct standalone_request wanted;
	struct symfold_error *error; // its message begins with the name
	bool is_unreadable;	     // its path leads to no symbol file

	// Private.
	struct buffer path, id_name;
	u64_vector addresses;
	bool is_pending, is_settled, has_warned;
	uint64_t stamp, checked_in_round;
	int64_t created_ms;
};

// Set the first two members and `names.style`, and zero the rest.
struct module_pool {
	const struct symbol_options *options;
	struct monitor *monitor;
	struct shown_names names;

	// Private.
	struct symbolizer *symbolizer;
	VECTOR(struct pooled_module *) modules, pending;
	struct map by_reference;
	size_t loads, wanted_count;
	uint64_t round;
};

void module_pool_deinit(struct module_pool *pool);
// A module that cannot be had is no error here.
MUST_USE struct symfold_error *module_pool_get(struct module_pool *pool,
					       const struct module_reference *reference,
					       struct pooled_module **out);
MUST_USE struct symfold_error *module_pool_want(struct module_pool *pool,
						struct pooled_module *module, uint64_t address);
// Whether the round should take no more questions.
bool module_pool_is_full(const struct module_pool *pool);
MUST_USE struct symfold_error *module_pool_load(struct module_pool *pool);
// For a module's symbol tables or its identity, which need no address. It may be called any time.
MUST_USE struct symfold_error *module_pool_load_outline(struct module_pool *pool,
							struct pooled_module *module);
void module_pool_end_round(struct module_pool *pool);
// Gives the module's error, if it has one, as a warning. It does so once.
void module_pool_warn(struct module_pool *pool, struct pooled_module *module);

// NULL if it has none.
static inline const struct module_symbols *pooled_module_symbols(const struct pooled_module *module)
{
	return module->wanted.request.symbols;
}

// Replaces `frames` with those at a wanted address, as they are shown.
MUST_USE struct symfold_error *pooled_module_look_up(const struct pooled_module *module,
						     struct shown_names *names, uint64_t address,
						     bool no_inlines, source_frames *frames);

#endif
