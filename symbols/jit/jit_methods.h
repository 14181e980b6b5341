// The methods that a perf map or a jitdump lists. Their strings borrow the file.
#ifndef SYMFOLD_SYMBOLS_JIT_JIT_METHODS_H
#define SYMFOLD_SYMBOLS_JIT_JIT_METHODS_H

#include "base/arena.h"
#include "base/range_map.h"
#include "symbols/index/source_frame.h"

// It holds from its offset in the method to the next line's.
struct jit_line {
	struct bytes file;
	uint32_t offset, line;
};

struct jit_rules {
	struct bytes eh_frame;
	struct bytes table; // empty until it is needed
};

struct jit_method {
	uint64_t start, end;
	struct bytes name;
	// The rest is only in a jitdump.
	const uint8_t *code; // NULL if the record lacks it
	uint64_t time;	     // on the file's own clock
	uint64_t moved_from; // its address until then, or 0
	uint32_t first_line, line_count;
	uint32_t rules_plus_one;
	bool is_spelt; // by jit_methods_spell(), for a map too
};

// Zeroed, it is empty.
struct jit_methods {
	VECTOR(struct jit_method) list; // oldest first
	VECTOR(struct jit_line) lines;
	VECTOR(struct jit_rules) rules;
	struct arena arena; // for what is made on first need
	uint64_t skipped;   // bad lines or records

	// The last method at each address, and where one of another name was before it.
	struct range_map latest, reused;
	size_t placed_count;
};

void jit_methods_deinit(struct jit_methods *methods);
// Fills `latest` and `reused`.
MUST_USE struct symfold_error *jit_methods_place(struct jit_methods *methods);
// Whether any of the methods, which must have been placed, lies in `memory`.
bool jit_methods_overlap(const struct jit_methods *methods, const struct range_map *memory);
// Changes the method's name as symbols/names/jit_name.h describes.
MUST_USE struct symfold_error *jit_methods_spell(struct jit_methods *methods, uint32_t method);
// Whether two methods are different functions, and not one function in two tiers. It spells them.
MUST_USE struct symfold_error *jit_methods_differ(struct jit_methods *methods, uint32_t a,
						  uint32_t b, bool *out);
// The last method that was ever at `address`, or NO_ID, and whether one of
// another name was there before it.
MUST_USE struct symfold_error *jit_methods_find_latest(struct jit_methods *methods,
						       uint64_t address, uint32_t *out,
						       bool *is_reused_out);
// `address` must be within the method.
struct source_frame jit_methods_frame(const struct jit_methods *methods, uint32_t method,
				      uint64_t address);

#endif
