// Most entries describe no code, and stepping over one costs libdwarf nearly as much as reading it.
// A function with code may be anywhere, though: gcc puts most at the top of the unit but a lambda
// inside the function around it, and clang and rustc put them in namespaces and types. So the walk
// notes the subtrees that it passes, takes them in stages from the likeliest on, and stops once
// functions cover all the wanted code of the unit.
//
// If the unit's ranges overlap, the linker has folded some of its functions into one. All of those
// must be found, and in their order, so then the walk skips nothing.
#include "symbols/dwarf/unit_walk.h"

#include "base/limits.h"
#include "symbols/dwarf/entry_name.h"
#include "symbols/dwarf/entry_ranges.h"
#include "symbols/dwarf/gaps.h"

enum stage {
	STAGE_LISTING,	     // the root's children are only noted
	STAGE_TOP_FUNCTIONS, // those among them that have code
	STAGE_LOCAL_TYPES,   // the types within those
	STAGE_TOP_BODIES,    // within the root's other functions
	STAGE_NAMESPACES,
	STAGE_REST,
	STAGE_COUNT,
};

// What a function's entry holds.
enum shape { SHAPE_UNKNOWN, SHAPE_DECLARATION, SHAPE_ABSTRACT, SHAPE_CODE };
// Whether libdwarf must step through all of an entry's descendants to find its next sibling.
enum skipping { SKIPPING_UNKNOWN, SKIPPING_CHEAP, SKIPPING_COSTLY };

// An entry's abbreviation settles both, so remembering them spares reading its attributes.
struct abbreviation {
	uint8_t shape, skipping;
};
enum { MOST_ABBREVIATIONS = 4096 };

// Offsets of an entry, and of where its descendants end at the latest.
struct subtree {
	uint64_t start, end;
};

struct walk {
	struct function_reader *reader;
	struct debug_file *file;
	struct gaps gaps;
	enum stage stage;
	bool is_thorough; // it enters each subtree at once
	unsigned depth;
	VECTOR(struct subtree) postponed[STAGE_COUNT];
	u64_vector top_entries;
	// Of the entry after the last leaf that ended a list of siblings. It is kept up only while
	// an entry above the leaf wants to know.
	uint64_t following_offset;
	bool awaits_following;
	struct abbreviation abbreviations[MOST_ABBREVIATIONS];
};

static void walk_deinit(struct walk *walk)
{
	gaps_deinit(&walk->gaps);
	for (size_t stage = 0; stage < STAGE_COUNT; stage++)
		vector_deinit(&walk->postponed[stage]);
	vector_deinit(&walk->top_entries);
}

static struct symfold_error *visit_children(struct walk *walk, Dwarf_Die die, uint64_t end,
					    struct code_frame *frame);

// Looks for functions beneath the entry, now or in a later stage.
static struct symfold_error *search(struct walk *walk, Dwarf_Die die, struct subtree subtree,
				    enum stage stage)
{
	if (walk->is_thorough)
		return visit_children(walk, die, subtree.end, NULL);
	if (!die_has_children(die))
		return NULL;
	return vector_push(&walk->postponed[stage > walk->stage ? stage : STAGE_REST], subtree);
}

static struct abbreviation *abbreviation_of(struct walk *walk, Dwarf_Die die)
{
	uint64_t code = (uint64_t)dwarf_die_abbrev_code(die);
	if (code && code < MOST_ABBREVIATIONS)
		return &walk->abbreviations[code];
	// No entry has code 0, so its place serves those that are not remembered.
	walk->abbreviations[0] = (struct abbreviation){0};
	return walk->abbreviations;
}

static bool is_costly_to_skip(struct walk *walk, Dwarf_Die die)
{
	struct abbreviation *abbreviation = abbreviation_of(walk, die);
	if (abbreviation->skipping == SKIPPING_UNKNOWN)
		abbreviation->skipping =
			die_has_children(die) && !die_points_to_sibling(walk->file, die)
				? SKIPPING_COSTLY
				: SKIPPING_CHEAP;
	return abbreviation->skipping == SKIPPING_COSTLY;
}

static struct symfold_error *shape_of(struct walk *walk, Dwarf_Die die, enum shape *out)
{
	struct abbreviation *abbreviation = abbreviation_of(walk, die);
	*out = abbreviation->shape;
	if (*out != SHAPE_UNKNOWN)
		return NULL;
	struct entry entry;
	TRY(entry_read(walk->file, die, RANGE_ATTRIBUTES | AT_BIT(AT_DECLARATION), &entry));
	*out = entry.present & RANGE_ATTRIBUTES ? SHAPE_CODE
	       : entry.present			? SHAPE_DECLARATION
						: SHAPE_ABSTRACT;
	abbreviation->shape = *out;
	return NULL;
}

static struct symfold_error *visit_function(struct walk *walk, Dwarf_Die die,
					    struct subtree subtree)
{
	enum shape shape;
	TRY(shape_of(walk, die, &shape));
	if (shape == SHAPE_DECLARATION)
		return NULL;
	if (shape == SHAPE_CODE) {
		if (walk->stage == STAGE_LISTING)
			return vector_push(&walk->postponed[STAGE_TOP_FUNCTIONS], subtree);
		struct code_frame function;
		TRY(function_reader_add_function(walk->reader, die, &function));
		TRY(gaps_fill(&walk->gaps, &walk->reader->ranges));
		if (function.scope != NO_ID)
			return visit_children(walk, die, subtree.end, &function);
	}
	return search(walk, die, subtree, STAGE_TOP_BODIES);
}

// `frame` is the function or call around the entry, if that is being read.
static struct symfold_error *visit(struct walk *walk, Dwarf_Die die, struct subtree subtree,
				   struct code_frame *frame)
{
	struct code_frame call;
	switch (die_tag(walk->file, die)) {
	case DW_TAG_subprogram:
		return visit_function(walk, die, subtree);
	case DW_TAG_inlined_subroutine:
		if (!frame)
			return search(walk, die, subtree, STAGE_REST);
		TRY(function_reader_add_call(walk->reader, die, frame, &call));
		// Even in an unwanted call: gcc's inner ranges can lie outside the outer ones.
		return visit_children(walk, die, subtree.end, &call);
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
		return walk->stage == STAGE_LISTING ? search(walk, die, subtree, STAGE_NAMESPACES)
						    : visit_children(walk, die, subtree.end, frame);
	case DW_TAG_call_site:
	case DW_TAG_GNU_call_site:
		// They hold no code, but often end a call. See visit_before_sibling().
		return frame && is_costly_to_skip(walk, die)
			       ? visit_children(walk, die, subtree.end, frame)
			       : NULL;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_interface_type:
		return unit_is_c(walk->reader->unit)
			       ? NULL
			       : search(walk, die, subtree, frame ? STAGE_LOCAL_TYPES : STAGE_REST);
	default:
		return NULL;
	}
}

// An entry that is the last of its siblings does not say so, and libdwarf finds that out by
// stepping through its descendants, again at each level of inlined calls. Visiting those first
// shows whether they reach to `end`, which saves an eighth of the time for gcc's C++.
static struct symfold_error *visit_before_sibling(struct walk *walk, Dwarf_Die die, uint64_t end,
						  struct code_frame *frame, Dwarf_Die *next_out)
{
	walk->following_offset = 0;
	bool was_awaited = walk->awaits_following;
	walk->awaits_following = true;
	TRY(visit(walk, die, (struct subtree){die_offset(walk->file, die), end}, frame));
	walk->awaits_following = was_awaited;
	return walk->following_offset == end ? NULL : die_next_sibling(walk->file, die, next_out);
}

static struct symfold_error *visit_after_sibling(struct walk *walk, Dwarf_Die die, uint64_t end,
						 struct code_frame *frame, Dwarf_Die *next_out)
{
	struct debug_file *file = walk->file;
	// The entry itself may be sound.
	SCOPED(error_destroy) struct symfold_error *damage = die_next_sibling(file, die, next_out);
	struct subtree subtree = {die_offset(file, die),
				  *next_out ? die_offset(file, *next_out) : end};
	if (walk->stage == STAGE_LISTING)
		TRY(vector_push(&walk->top_entries, subtree.start));
	TRY(visit(walk, die, subtree, frame) ?: TAKE(damage));
	if (!*next_out && walk->awaits_following && !die_has_children(die))
		walk->following_offset = die_following_offset(file, die);
	return NULL;
}

static struct symfold_error *visit_children(struct walk *walk, Dwarf_Die die, uint64_t end,
					    struct code_frame *frame)
{
	struct debug_file *file = walk->file;
	if (walk->depth >= LIMIT_DWARF_DEPTH)
		return error_create(ERROR_LIMIT, "its entries nest more than %d deep",
				    LIMIT_DWARF_DEPTH);
	SCOPED(dwarf_dealloc_die) Dwarf_Die next = NULL;
	TRY(die_first_child(file, die, &next));
	walk->depth++;
	while (next) {
		SCOPED(dwarf_dealloc_die) Dwarf_Die child = TAKE(next);
		TRY((frame || walk->is_thorough) && is_costly_to_skip(walk, child)
			    ? visit_before_sibling(walk, child, end, frame, &next)
			    : visit_after_sibling(walk, child, end, frame, &next));
	}
	walk->depth--;
	return NULL;
}

static int compare_largest_first(const void *left, const void *right)
{
	const struct subtree *a = left, *b = right;
	return COMPARE(b->end - b->start, a->end - a->start) ?: COMPARE(a->start, b->start);
}

static struct symfold_error *read_top_functions(struct walk *walk)
{
	walk->stage = STAGE_TOP_FUNCTIONS;
	VECTOR_FOR_EACH(subtree, &walk->postponed[STAGE_TOP_FUNCTIONS]) {
		SCOPED(dwarf_dealloc_die) Dwarf_Die die = NULL;
		TRY(debug_file_die_at(walk->file, subtree->start, &die));
		TRY(visit_function(walk, die, *subtree));
	}
	return NULL;
}

static struct symfold_error *search_stage(struct walk *walk, enum stage stage)
{
	walk->stage = stage;
	walk->is_thorough = stage != STAGE_NAMESPACES;
	TRY(gaps_settle(&walk->gaps, true));
	if (!walk->gaps.open.count)
		return NULL;
	// A function with code takes room, and most subtrees hold only a few parameters.
	vector_sort(&walk->postponed[stage], compare_largest_first);
	for (size_t i = 0; i < walk->postponed[stage].count && walk->gaps.open.count; i++) {
		struct subtree subtree = walk->postponed[stage].items[i];
		SCOPED(dwarf_dealloc_die) Dwarf_Die die = NULL;
		TRY(debug_file_die_at(walk->file, subtree.start, &die));
		TRY(visit_children(walk, die, subtree.end, NULL));
		TRY(gaps_settle(&walk->gaps, false));
	}
	return NULL;
}

struct symfold_error *unit_walk(struct function_reader *reader)
{
	const struct unit *unit = reader->unit;
	SCOPED_VALUE(walk_deinit)
	struct walk walk = {
		.reader = reader,
		.file = unit->file,
		.gaps = {.builder = reader->out->builder, .symbols = reader->claims->symbols},
	};
	SCOPED(dwarf_dealloc_die) Dwarf_Die root = NULL;
	TRY(debug_file_die_at(unit->file, unit->root_offset, &root));
	TRY(gaps_open(&walk.gaps, &reader->out->extent, &walk.is_thorough));
	if (walk.is_thorough) {
		walk.stage = STAGE_REST;
		return visit_children(&walk, root, unit->end_offset, NULL);
	}

	SCOPED(error_destroy)
	struct symfold_error *damage = visit_children(&walk, root, unit->end_offset, NULL);
	walk.depth = 0;
	if (!damage)
		TRY(entry_names_note_children(unit->file, unit->root_offset, &walk.top_entries));
	TRY(read_top_functions(&walk));
	for (enum stage stage = STAGE_LOCAL_TYPES; stage < STAGE_COUNT; stage++)
		TRY(search_stage(&walk, stage));
	return TAKE(damage);
}
