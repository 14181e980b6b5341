// An unbroken run of one function's code, decoded once for all the annotated functions that have
// a sample in it.
#ifndef SYMFOLD_ANNOTATE_CODE_RUN_H
#define SYMFOLD_ANNOTATE_CODE_RUN_H

#include "annotate/annotation.h"

struct code_run {
	uint64_t start, end;
	const struct generated_method *generated; // or NULL
	const char *problem;			  // why it has no instructions, or NULL
	VECTOR(struct instruction) instructions;
};

// Spells the names of functions, each once. Set `annotation` and zero the rest.
struct code_speller {
	struct annotation *annotation;
	struct string_pool stored;
	VECTOR(const char *) shown; // by id in `stored`
	struct buffer text;
};

void code_speller_deinit(struct code_speller *speller);
MUST_USE struct symfold_error *code_speller_spell(struct code_speller *speller, struct bytes stored,
						  const char **out);

// Decodes `code`, which lies at the run's start, and marks its loops. `image` may be NULL.
MUST_USE struct symfold_error *code_run_decode(struct code_run *run, struct bytes code,
					       struct disassembler *disassembler,
					       const struct code_image *image,
					       struct code_speller *speller);
// Appends the addresses that the module's symbols will be asked about.
MUST_USE struct symfold_error *code_run_list_addresses(const struct code_run *run, u64_vector *out);
// Names the functions that its calls and jumps lead to.
MUST_USE struct symfold_error *code_run_name_targets(struct code_run *run,
						     const struct module_code *code,
						     const char *module,
						     struct code_speller *speller);

#endif
