#include "annotate/listing.h"

#include "annotate/code_run.h"
#include "annotate/loops.h"
#include "base/limits.h"
#include "base/text.h"

struct placed_site {
	struct site *site;
	uint32_t module; // in the profile, or NO_ID
	const struct generated_method *generated;
	uint64_t address;
	uint32_t run;
};

typedef VECTOR(struct placed_site) placed_sites;

// The work on one module.
struct lister {
	struct annotation *annotation;
	struct code_speller *speller;
	const char *module_name;
	struct module_code *code; // or NULL
	const char *problem;	  // why there is none
	struct disassembler *disassembler;
	enum architecture architecture;
	// The first run stands for all that lies in no other.
	VECTOR(struct code_run) runs;
	struct buffer bytes;
	source_frames frames;
	// Neighbouring instructions mostly share their file, which saves hashing its path.
	struct bytes last_path;
	uint32_t last_file;
};

static void lister_deinit(struct lister *lister)
{
	module_code_destroy(lister->code);
	disassembler_destroy(lister->disassembler);
	VECTOR_FOR_EACH(run, &lister->runs)
		vector_deinit(&run->instructions);
	vector_deinit(&lister->runs);
	buffer_deinit(&lister->bytes);
	vector_deinit(&lister->frames);
}

// Passes a fatal error on. Any other becomes `*problem`.
static struct symfold_error *tolerate(struct lister *lister, struct symfold_error *given,
				      const char **problem)
{
	if (!given || error_is_fatal(given))
		return given;
	SCOPED(error_destroy) struct symfold_error *err = given;
	SCOPED_VALUE(buffer_deinit) struct buffer clean = {0};
	text_append_clean(&clean, bytes_of_string(error_message(err)));
	return buffer_check(&clean)
		       ?: arena_copy(&lister->annotation->texts, buffer_bytes(&clean), problem);
}

static struct symfold_error *open_code(struct lister *lister, uint32_t id)
{
	const struct profile *profile = lister->annotation->view->profile;
	const struct profile_module *module = id == NO_ID ? NULL : &profile->modules.items[id];
	if (module && module->code)
		return symbolizer_open_code(lister->annotation->options.symbolizer, module->code,
					    &lister->code);
	if (module && module->reason)
		return error_create(
			ERROR_NOT_FOUND, "%s%s%s", profile_text(profile, module->reason),
			module->advice ? "; " : "", profile_text(profile, module->advice));
	if (module && module->kind == MODULE_JIT)
		return error_create(
			ERROR_NOT_FOUND,
			"it is generated code, and no jitdump tells what its bytes were");
	return error_create(ERROR_NOT_FOUND, "the trace names this code, but leads to no binary");
}

static struct symfold_error *decode(struct lister *lister, struct code_run *run)
{
	if (run->end - run->start > LIMIT_DISASSEMBLED_BYTES)
		return error_create(ERROR_LIMIT, "the function has over %u MiB of code",
				    LIMIT_DISASSEMBLED_BYTES >> 20);
	const struct code_image *image = run->generated ? NULL : module_code_image(lister->code);
	enum architecture architecture = image ? image->architecture : run->generated->architecture;
	if (!lister->disassembler || lister->architecture != architecture) {
		disassembler_destroy(TAKE(lister->disassembler));
		lister->architecture = architecture;
		TRY(disassembler_create(architecture, lister->annotation->options.syntax,
					&lister->disassembler));
	}
	if (image)
		TRY(module_code_read(lister->code, run->start, run->end, &lister->bytes));
	return code_run_decode(run, image ? buffer_bytes(&lister->bytes) : run->generated->code,
			       lister->disassembler, image, lister->speller);
}

// The sites come in the order of their addresses.
static struct symfold_error *find_run(struct lister *lister, struct placed_site *placed)
{
	const struct code_run *last = vector_last(&lister->runs);
	struct code_run run = {.generated = placed->generated};
	placed->run = (uint32_t)lister->runs.count - 1;
	if (last->generated == run.generated &&
	    placed->address - last->start < last->end - last->start)
		return NULL;
	placed->run = 0;
	if (run.generated) {
		run.start = run.generated->start;
		run.end = run.start + run.generated->code.size;
	} else if (!lister->code ||
		   !module_code_extent(lister->code, placed->address, &run.start, &run.end)) {
		return NULL;
	}
	if (placed->address - run.start >= run.end - run.start)
		return NULL;
	placed->run = (uint32_t)lister->runs.count;
	TRY(vector_push(&lister->runs, run));
	struct code_run *added = vector_last(&lister->runs);
	return tolerate(lister, decode(lister, added), &added->problem);
}

static struct symfold_error *cover_runs(struct lister *lister)
{
	SCOPED_VALUE(vector_deinit) u64_vector addresses = {0};
	VECTOR_FOR_EACH(run, &lister->runs)
		TRY(code_run_list_addresses(run, &addresses));
	vector_sort(&addresses, compare_u64);
	return module_code_cover(lister->code, &addresses);
}

static struct symfold_error *name_targets(struct lister *lister)
{
	if (module_code_is_partial(lister->code))
		TRY(cover_runs(lister));
	VECTOR_FOR_EACH(run, &lister->runs) {
		if (!run->generated)
			TRY(code_run_name_targets(run, lister->code, lister->module_name,
						  lister->speller));
	}
	return NULL;
}

// One function's sites in one run, on their way to a body.
struct body_work {
	struct annotated_function *function;
	const struct code_run *run;
	placed_sites sites;
	const char *name; // as it would be spelt in an inline chain; NULL if it has none
	bool is_inlined;  // at all of the sites
};

static struct symfold_error *position_of(struct lister *lister, const struct body_work *work,
					 const struct source_frame *frame, bool needs_text,
					 struct source_position *out)
{
	struct source_files *sources = &lister->annotation->sources;
	out->line = frame->line;
	if (!frame->file.size || frame->file.data != lister->last_path.data ||
	    frame->file.size != lister->last_path.size)
		TRY(source_files_mention(sources, work->sites.items->module, frame->file,
					 &lister->last_file));
	lister->last_path = frame->file;
	if (needs_text)
		TRY(source_files_read(sources, &lister->last_file));
	out->file = lister->last_file;
	return NULL;
}

static struct symfold_error *look_up(struct lister *lister, const struct code_run *run,
				     uint64_t address)
{
	lister->frames.count = 0;
	return run->generated ? vector_push(&lister->frames,
					    generated_method_position(run->generated, address))
			      : module_code_lookup(lister->code, address, &lister->frames);
}

// Sets the instruction's line and inlined calls. `*is_own_out` tells if it is the function's.
static struct symfold_error *place_in_source(struct lister *lister, const struct body_work *work,
					     bool is_sampled, struct instruction *instruction,
					     bool *is_own_out)
{
	struct annotated_function *function = work->function;
	TRY(look_up(lister, work->run, instruction->address));
	const source_frames *frames = &lister->frames;
	instruction->position.file = NO_ID;
	// The innermost copy of the function has the instruction, as it has the sample.
	size_t own = 0;
	for (const char *name; own + 1 < frames->count; own++) {
		TRY(code_speller_spell(lister->speller, frames->items[own].function, &name));
		if (work->name && !strcmp(name, work->name))
			break;
	}
	*is_own_out = is_sampled || !work->is_inlined || own + 1 < frames->count;
	if (!*is_own_out || !frames->count)
		return NULL;
	TRY(position_of(lister, work, &frames->items[own], true, &instruction->position));
	instruction->first_inlined = (uint32_t)function->inlined.count;
	instruction->inlined_count = (uint32_t)own;
	while (own--) {
		struct inlined_call call;
		TRY(code_speller_spell(lister->speller, frames->items[own].function,
				       &call.function));
		TRY(position_of(lister, work, &frames->items[own], is_sampled, &call.position));
		TRY(vector_push(&function->inlined, call));
	}
	return NULL;
}

static void note_target_lines(struct instruction *instructions, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint32_t target = loops_target_of(instructions, count, i);
		if (target != NO_ID &&
		    instructions[target].position.file == instructions[i].position.file)
			instructions[i].target_line = instructions[target].position.line;
	}
}

// A symbol without a size, such as a PDB's public one, also takes in the padding after its
// function.
static bool is_padding(const struct instruction *instruction)
{
	struct bytes text = bytes_of_string(instruction->text);
	return !instruction->position.line &&
	       (bytes_is(text, "int3") || bytes_starts_with(text, "nop"));
}

static struct symfold_error *add_instructions(struct lister *lister, const struct body_work *work)
{
	struct annotated_function *function = work->function;
	size_t first = function->instructions.count, end = first, next_site = 0;
	if (!work->is_inlined)
		TRY(vector_reserve(&function->instructions, work->run->instructions.count));
	VECTOR_FOR_EACH(decoded, &work->run->instructions) {
		struct instruction instruction = *decoded;
		bool is_sampled = false, is_own;
		// The frame of a call has an address within the instruction.
		for (; next_site < work->sites.count &&
		       work->sites.items[next_site].address - decoded->address <
			       decoded->decoded.size;
		     next_site++) {
			work->sites.items[next_site].site->instruction =
				(uint32_t)function->instructions.count;
			is_sampled = true;
		}
		instruction.body = (uint32_t)function->bodies.count - 1;
		TRY(place_in_source(lister, work, is_sampled, &instruction, &is_own));
		if (is_own)
			TRY(vector_push(&function->instructions, instruction));
		if (is_own && (is_sampled || !is_padding(&instruction) ||
			       !function->instructions.items[first].position.line))
			end = function->instructions.count;
	}
	function->instructions.count = end;
	note_target_lines(function->instructions.items + first,
			  function->instructions.count - first);
	return NULL;
}

static struct symfold_error *add_bare_addresses(const struct body_work *work)
{
	struct annotated_function *function = work->function;
	const struct placed_site *previous = NULL;
	VECTOR_FOR_EACH(placed, &work->sites) {
		struct instruction instruction = {
			.address = placed->address,
			.body = (uint32_t)function->bodies.count - 1,
			.position = placed->site->position,
		};
		if (!previous || previous->address != placed->address ||
		    !source_positions_equal(previous->site->position, instruction.position))
			TRY(vector_push(&function->instructions, instruction));
		placed->site->instruction = (uint32_t)function->instructions.count - 1;
		previous = placed;
	}
	return NULL;
}

static struct symfold_error *add_body(struct lister *lister, placed_sites sites)
{
	const struct profile *profile = lister->annotation->view->profile;
	struct body_work work = {
		.function = &lister->annotation->functions.items[sites.items->site->function],
		.run = &lister->runs.items[sites.items->run],
		.sites = sites,
		.is_inlined = true,
	};
	struct code_body body = {
		.module = lister->module_name,
		.start = work.run->start,
		.end = work.run->end,
		.problem = work.run->problem,
	};
	if (body.problem) {
		TRY(vector_push(&work.function->bodies, body));
		return add_bare_addresses(&work);
	}
	VECTOR_FOR_EACH(placed, &sites) {
		const struct stored_frame *frame = &profile->frames.items[placed->site->frame];
		if (frame->function)
			TRY(code_speller_spell(lister->speller,
					       string_pool_bytes(&profile->names, frame->function),
					       &work.name));
		work.is_inlined &= (frame->flags & FRAME_INLINED) != 0;
	}
	TRY(look_up(lister, work.run, sites.items->address));
	if (work.is_inlined && lister->frames.count)
		TRY(code_speller_spell(lister->speller, vector_last(&lister->frames)->function,
				       &body.host));
	TRY(vector_push(&work.function->bodies, body));
	return add_instructions(lister, &work);
}

static int compare_places(const void *left, const void *right)
{
	const struct placed_site *a = left, *b = right;
	return COMPARE(a->module, b->module) ?: COMPARE((uintptr_t)a->generated, (uintptr_t)b->generated) ?: COMPARE(a->address, b->address) ?: COMPARE(a->site->frame, b->site->frame);
}

static int compare_bodies(const struct placed_site *a, const struct placed_site *b)
{
	return COMPARE(a->site->function, b->site->function) ?: COMPARE(a->run, b->run);
}

static int compare_by_body(const void *a, const void *b)
{
	return compare_bodies(a, b) ?: compare_places(a, b);
}

static struct symfold_error *list_module(struct annotation *annotation,
					 struct code_speller *speller, placed_sites sites)
{
	const struct view *view = annotation->view;
	uint32_t module = sites.items->module;
	SCOPED_VALUE(lister_deinit)
	struct lister lister = {
		.annotation = annotation,
		.speller = speller,
		.module_name = module == NO_ID
				       ? NULL
				       : profile_text(view->profile,
						      view->profile->modules.items[module].name),
		.problem = "the bounds of its function are not known",
	};
	TRY(tolerate(&lister, open_code(&lister, module), &lister.problem));
	TRY(vector_push(&lister.runs, (struct code_run){.problem = lister.problem}));
	VECTOR_FOR_EACH(placed, &sites)
		TRY(find_run(&lister, placed));
	if (lister.code)
		TRY(name_targets(&lister));
	vector_sort(&sites, compare_by_body);
	for (size_t first = 0, end = 0; first < sites.count; first = end) {
		while (end < sites.count && !compare_bodies(&sites.items[first], &sites.items[end]))
			end++;
		TRY(add_body(&lister, (placed_sites){sites.items + first, end - first}));
	}
	return NULL;
}

static struct placed_site place(const struct view *view, struct site *site)
{
	const struct frame *frame = &view->frames[site->frame];
	struct placed_site placed = {.site = site, .module = NO_ID, .address = frame->offset};
	if (frame->module == NO_ID || frame->flags & FRAME_MARKER)
		return placed;
	const struct code_origin *origin = view->profile->modules.items[frame->module].code;
	placed.generated = generated_code_find(&view->profile->generated, site->frame);
	if (placed.generated || !origin ||
	    code_origin_address(origin, frame->offset, &placed.address))
		placed.module = frame->module;
	return placed;
}

struct symfold_error *listing_build(struct annotation *annotation, site_list *sites)
{
	SCOPED_VALUE(code_speller_deinit) struct code_speller speller = {annotation};
	SCOPED_VALUE(vector_deinit) placed_sites placed = {0};
	VECTOR_FOR_EACH(site, sites)
		TRY(vector_push(&placed, place(annotation->view, site)));
	vector_sort(&placed, compare_places);
	for (size_t first = 0, end = 0; first < placed.count; first = end) {
		while (end < placed.count && placed.items[end].module == placed.items[first].module)
			end++;
		TRY(list_module(annotation, &speller,
				(placed_sites){placed.items + first, end - first}));
	}
	return NULL;
}
