// The weights of a view's functions by source line and by instruction. As in every view, a
// function is all the frames of one name, so an inlined one is the sum of its copies.
//
// All strings are clean UTF-8, and live as long as the annotation and its view.
#ifndef SYMFOLD_ANNOTATE_ANNOTATION_H
#define SYMFOLD_ANNOTATE_ANNOTATION_H

#include "annotate/disassembler.h"
#include "annotate/source_files.h"
#include "symbols/symbolizer.h"

struct callee_cost {
	uint32_t name; // in `view.names`
	bool is_inlined;
	uint64_t weight;
	uint32_t last_row_plus_one;
};

// A sample counts once for each place and callee, however often its stack repeats them.
struct cost {
	uint64_t exclusive, inclusive;
	uint64_t self;			    // the exclusive weight, and that of inlined calls
	VECTOR(struct callee_cost) callees; // heaviest first
	uint32_t shown_callee_count;
	uint32_t last_row_plus_one;
	double heat;   // from 0 to 1, which the hottest in its list has
	bool is_shown; // it is in a hot region
};

struct source_position {
	uint32_t file; // in `annotation.sources`, or NO_ID
	uint32_t line; // 0 if unknown
};

struct annotated_line {
	struct source_position position;
	struct cost cost;
};

struct inlined_call {
	const char *function;
	struct source_position position; // in that function
};

struct instruction {
	uint64_t address;
	uint32_t body;
	const char *text; // NULL if the code is not at hand
	struct decoded decoded;
	const char *target_name; // of the function that it calls or jumps to, or NULL
	uint64_t target_offset;	 // from the start of that
	uint32_t target_line;	 // for a jump within the function's own file, or 0
	// The function's own line, and the calls that are inlined there, outermost first.
	struct source_position position;
	uint32_t first_inlined, inlined_count;
	uint8_t loop_depth;
	bool starts_loop, ends_loop;
	struct cost cost;
};

// A run of code that holds the function: a part of it, or of one into which it was inlined.
struct code_body {
	const char *module;
	const char *host; // that other function, or NULL
	uint64_t start, end;
	const char *problem; // why there is only a list of sampled addresses, or NULL
};

struct annotated_function {
	uint32_t name; // in `view.names`
	struct bytes module;
	bool is_inlined; // wherever it was sampled
	struct cost cost;
	// By file, heaviest first, and by line. They include the lines between those with weight.
	VECTOR(struct annotated_line) lines;
	VECTOR(struct code_body) bodies;
	VECTOR(struct instruction) instructions; // by body, and by address
	VECTOR(struct inlined_call) inlined;
};

struct annotation_options {
	const bool *only_frames; // if it is not NULL, those to choose the functions from
	unsigned most_functions; // 0 is all
	bool with_instructions;
	enum assembly_syntax syntax;
	enum name_style name_style;
	// A hot region is what has this share of its function, and so many lines around that.
	double hot_percent;
	unsigned context;
	bool shows_all;
	struct symbolizer *symbolizer;
	struct source_provider sources;
};

struct annotation {
	const struct view *view;
	struct annotation_options options;
	struct monitor *monitor;
	VECTOR(struct annotated_function) functions; // hottest first
	size_t omitted_count;
	struct source_files sources;
	struct arena texts;
};

// A source or a binary that is missing is no error. The annotation borrows the view.
MUST_USE struct symfold_error *annotation_create(const struct view *view,
						 const struct annotation_options *options,
						 struct monitor *monitor, struct annotation **out);
void annotation_destroy(struct annotation *annotation);
DEFINE_SCOPED(annotation_destroy, struct annotation)

// Whether it has instructions, and samples that tend to land after the costly one.
bool annotation_has_skid(const struct annotation *annotation);

static inline bool source_positions_equal(struct source_position a, struct source_position b)
{
	return a.file == b.file && a.line == b.line;
}

#endif
