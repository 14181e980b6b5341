// Line programs of DWARF 2 to 5. We decode them ourselves: it is several times
// faster, and libdwarf before 0.5 starts DWARF 5 sequences in the wrong file.
#ifndef SYMFOLD_SYMBOLS_DWARF_LINE_PROGRAM_H
#define SYMFOLD_SYMBOLS_DWARF_LINE_PROGRAM_H

#include "symbols/dwarf/sections.h"
#include "symbols/index/builder.h"
#include "symbols/index/intervals.h"

struct line_file {
	struct bytes name;
	struct bytes md5, text; // or empty
	uint64_t directory;
	uint32_t path; // in the builder; NO_ID until it is first used
};

typedef VECTOR(struct line_file) line_files;

// A zeroed program has no files and no rows.
struct line_program {
	struct index_builder *builder;
	bool is_detailed;    // as the builder is
	uint64_t image_base; // see struct container
	struct bytes compile_directory;
	// By number. Before DWARF 5, the first of each is a blank.
	line_files directories, files;
	struct bytes opcodes, operand_counts;
	uint8_t instruction_bytes, line_range, opcode_base;
	int8_t line_base;
	struct buffer path;
};

// Reads the header at `offset` in .debug_line into a zeroed program, which borrows the rest.
MUST_USE struct symfold_error *line_program_open(struct line_program *program,
						 const struct debug_sections *sections,
						 uint64_t offset, struct bytes compile_directory,
						 struct index_builder *builder);
void line_program_deinit(struct line_program *program);
// The builder's string for a file's whole path; the empty one if there is no such file.
MUST_USE struct symfold_error *line_program_file(struct line_program *program, uint64_t number,
						 uint32_t *out);
// Adds the rows to the builder. Sequences that begin outside the disjoint ranges
// of `code` are skipped: they describe what the linker discarded.
MUST_USE struct symfold_error *line_program_run(struct line_program *program,
						const intervals *code);

// Sets `*found` if any program of .debug_line has the text of a file, whether or not code came from
// it.
MUST_USE struct symfold_error *line_programs_find_source_text(const struct debug_sections *sections,
							      bool *found);

#endif
