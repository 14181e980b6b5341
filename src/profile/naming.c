#include "profile/naming.h"

#include "base/key_sort.h"
#include "profile/assembly_lines.h"
#include "profile/jit_names.h"
#include "profile/stack_expansion.h"
#include "profile/stack_survey.h"

// What a location says before any symbols are read.
struct place {
	uint32_t module;   // in the trace; its count of modules stands for none
	uint32_t function; // the trace's own name for it, or 0
	uint64_t offset;
	struct jit_name jit; // for when symbols give no name
	bool used;
	// An earlier location that has the same frames, which then need no look-up.
	uint32_t twin_plus_one;
};

struct module_use {
	double weight; // of the stacks that pass through it
	bool named_by_trace, needs_file;
	VECTOR(struct keyed_id) nameless; // its locations that the trace does not name, by offset
	u64_vector offsets;		  // those that need symbols
	const struct symbol_request *answer;
	struct assembly_lines lines; // for a .NET assembly, in place of `answer`
	uint32_t in_profile;
};

struct naming {
	struct replay *replay;
	struct summed *summed;
	const struct trace *trace;
	struct profile_tables *tables;
	bool drops_inlines, drops_locations;
	unsigned jobs;
	VECTOR(struct place) places;
	VECTOR(struct module_use) modules;
	VECTOR(struct symbol_request) requests;
	u64_vector stack_weights; // 0 for a stack that no row uses
	VECTOR(struct expansion) expansions;
	u32_vector expanded;
	source_frames found;
	struct jit_names jit;
};

static void naming_deinit(struct naming *naming)
{
	VECTOR_FOR_EACH(module, &naming->modules) {
		vector_deinit(&module->nameless);
		vector_deinit(&module->offsets);
	}
	vector_deinit(&naming->modules);
	vector_deinit(&naming->places);
	vector_deinit(&naming->requests);
	vector_deinit(&naming->stack_weights);
	vector_deinit(&naming->expansions);
	vector_deinit(&naming->expanded);
	vector_deinit(&naming->found);
	jit_names_deinit(&naming->jit);
}

static bool is_anonymous(const struct naming *naming, const struct region *region)
{
	return region->module != NO_ID &&
	       naming->trace->modules.items[region->module].form == FORM_ANONYMOUS;
}

static struct place place_of(const struct naming *naming, const struct location *location)
{
	const struct locations *locations = &naming->replay->locations;
	struct place place = {.module = NO_ID, .offset = location->address};
	if (location->space == NO_ID) {
		const struct named_frame *named =
			&naming->trace->frames.items[location->named_frame];
		place = (struct place){named->module, named->function, named->offset};
	}
	const struct region *image = locations_region(locations, location, LAYER_IMAGE);
	const struct region *method = locations_region(locations, location, LAYER_METHOD);
	// A file may be mapped where generated code was before, or will be later.
	if (method && method->name && image && is_anonymous(naming, method) &&
	    !is_anonymous(naming, image))
		method = NULL;
	// A jitdump may also list precompiled code, which stays its image's.
	bool is_owned = method && method->module != NO_ID && !(method->jit_method && image);
	const struct region *owner = is_owned ? method : image;
	if (owner)
		place = (struct place){owner->module, 0,
				       region_offset_of(owner, location->address)};
	if (method)
		place.function = method->name;
	if (place.module == NO_ID)
		place.module = (uint32_t)naming->trace->modules.count;
	return place;
}

// Gives the total weight.
static struct symfold_error *weigh_stacks(struct naming *naming, double *total)
{
	TRY(vector_resize(&naming->stack_weights, stack_table_count(&naming->summed->stacks)));
	unsigned __int128 sum = 0;
	VECTOR_FOR_EACH(row, &naming->summed->rows) {
		uint64_t *weight = &naming->stack_weights.items[row->stack];
		*weight = saturating_add(*weight, MAX_OF(row->weight, 1));
		sum += MAX_OF(row->weight, 1);
	}
	*total = (double)sum;
	return NULL;
}

// Marks the locations in use, and weighs the modules.
static struct symfold_error *survey(struct naming *naming)
{
	const struct locations *locations = &naming->replay->locations;
	SCOPED(free) struct surveyed_location *surveyed = NULL;
	SCOPED(free) double *module_weights = NULL;
	TRY(vector_resize(&naming->modules, naming->trace->modules.count + 1));
	TRY(ALLOCATE(module_weights, naming->modules.count));
	TRY(ALLOCATE(surveyed, locations->list.count));
	TRY(vector_reserve(&naming->places, locations->list.count));
	for (size_t i = 0; i < locations->list.count; i++) {
		naming->places.items[naming->places.count++] =
			place_of(naming, &locations->list.items[i]);
		surveyed[i].module = naming->places.items[i].module;
	}
	struct stack_survey survey = {
		.stacks = &naming->summed->stacks,
		.stack_weights = naming->stack_weights.items,
		.locations = surveyed,
		.module_count = naming->modules.count,
		.jobs = naming->jobs,
	};
	TRY(stack_survey_run(&survey, module_weights));
	for (size_t i = 0; i < naming->places.count; i++)
		naming->places.items[i].used = surveyed[i].is_used;
	for (size_t i = 0; i < naming->modules.count; i++)
		naming->modules.items[i].weight = module_weights[i];
	return NULL;
}

static struct symfold_error *find_jit_names(struct naming *naming)
{
	struct replay *replay = naming->replay;
	naming->jit.code = &replay->jit;
	for (size_t i = 0; i < naming->places.count; i++) {
		struct place *place = &naming->places.items[i];
		const struct location *location = &replay->locations.list.items[i];
		const struct symbol_request *answer = naming->modules.items[place->module].answer;
		if (place->used && !place->function && location->space != NO_ID &&
		    location->space != KERNEL_SPACE)
			TRY(jit_names_find(&naming->jit, location, place->module,
					   answer && !answer->symbols, &place->jit));
	}
	jit_names_note_doubts(&naming->jit);
	return NULL;
}

static void sort_distinct(u64_vector *values)
{
	vector_sort(values, compare_u64);
	size_t kept = 0;
	VECTOR_FOR_EACH(value, values) {
		if (!kept || *value != values->items[kept - 1])
			values->items[kept++] = *value;
	}
	values->count = kept;
}

static struct symfold_error *list_offsets(struct module_use *module)
{
	// An assembly's offsets are those of its IL, and are listed already.
	sort_distinct(&module->offsets);
	SCOPED(free) struct keyed_id *scratch = NULL;
	if (!module->nameless.count)
		return NULL;
	TRY(ALLOCATE(scratch, module->nameless.count));
	key_sort(module->nameless.items, module->nameless.count, scratch);
	VECTOR_FOR_EACH(location, &module->nameless) {
		if (!module->offsets.count || location->key != *vector_last(&module->offsets))
			TRY(vector_push(&module->offsets, location->key));
	}
	return NULL;
}

// An id in `trace.strings`, or 0.
static uint32_t name_in_trace(const struct naming *naming, const struct place *place)
{
	if (place->function || place->module == naming->trace->modules.count)
		return place->function;
	return trace_stored_name(naming->trace, place->module, place->offset);
}

static bool is_assembly(const struct naming *naming, uint32_t module)
{
	return module < naming->trace->modules.count &&
	       naming->trace->modules.items[module].form == FORM_IL;
}

static struct symfold_error *load_symbols(struct naming *naming, double total)
{
	const struct location *locations = naming->replay->locations.list.items;
	VECTOR_FOR_EACH(place, &naming->places) {
		struct module_use *module = &naming->modules.items[place->module];
		if (!place->used)
			continue;
		if (name_in_trace(naming, place))
			module->named_by_trace = true;
		else
			module->needs_file = true;
		uint32_t id = (uint32_t)(place - naming->places.items);
		if (is_assembly(naming, place->module))
			TRY(assembly_lines_want(&module->lines, naming->replay, &locations[id],
						&module->offsets));
		else if (!place->function)
			TRY(vector_push(&module->nameless, (struct keyed_id){place->offset, id}));
	}
	VECTOR_FOR_EACH(module, &naming->modules)
		TRY(list_offsets(module));
	for (uint32_t id = 0; id < naming->trace->modules.count; id++) {
		struct module_use *module = &naming->modules.items[id];
		if (!module->offsets.count || naming->trace->modules.items[id].form == FORM_NONE)
			continue;
		struct symbol_request request = {
			.module = id,
			.offsets = module->offsets.items,
			.offset_count = module->offsets.count,
			.stack_percent = 100 * module->weight / total,
			.wants_code = naming->replay->options.keeps_code,
		};
		TRY(vector_push(&naming->requests, request));
	}
	TRY(symbolizer_load(naming->replay->options.symbolizer, naming->trace,
			    naming->requests.items, naming->requests.count));
	VECTOR_FOR_EACH(request, &naming->requests) {
		struct module_use *module = &naming->modules.items[request->module];
		*(is_assembly(naming, request->module) ? &module->lines.pdb : &module->answer) =
			request;
	}
	return NULL;
}

static struct symfold_error *keep_text(struct naming *naming, const char *text, uint32_t *out)
{
	return profile_tables_text(naming->tables, bytes_of_string(text), out);
}

static void profile_module_deinit(struct profile_module *module)
{
	vector_deinit(&module->tried);
}

static struct symfold_error *describe_module(struct naming *naming, const struct module *module,
					     struct module_use *use)
{
	struct symbol_request answer = {.reason = "the trace does not name this code",
					.reason_code = REASON_NOT_RECORDED};
	if (use->answer)
		answer = *use->answer;
	jit_names_explain(&naming->jit, (uint32_t)(use - naming->modules.items), &answer);
	if (module->kind == MODULE_UNKNOWN) {
		answer.reason = "no recorded module covers these addresses";
		answer.reason_code = REASON_NO_MODULE;
	} else if (!answer.source && use->named_by_trace) {
		answer.source = naming->trace->name;
		answer.evidence = EVIDENCE_TRACE;
	}
	if (answer.source && !use->needs_file)
		answer.reason = answer.advice = NULL;

	SCOPED_VALUE(buffer_deinit) struct buffer id = {0};
	identity_append(&id, use->answer ? &answer.id : &module->id);
	TRY(buffer_check(&id));

	SCOPED_VALUE(profile_module_deinit)
	struct profile_module described = {
		.kind = module->kind,
		.evidence = answer.evidence,
		.reason_code = answer.reason ? answer.reason_code : REASON_NONE,
		.unverified = answer.unverified,
		.exports_only = answer.exports_only,
		.code = answer.code,
		.has_relative_offsets = module->has_relative_offsets,
		.id_is_uuid = module->id.is_uuid,
	};
	TRY(keep_text(naming, module->name, &described.name));
	// simpleperf gives each piece of JIT code a path, but they become one module, and which of
	// them came first depends on the chosen samples.
	bool is_piece = module->kind == MODULE_JIT && module->name_table_plus_one;
	TRY(keep_text(naming, is_piece ? NULL : module->path, &described.path));
	TRY(keep_text(naming, buffer_string(&id), &described.id));
	TRY(keep_text(naming, answer.source, &described.symbols));
	TRY(keep_text(naming, answer.reason, &described.reason));
	TRY(keep_text(naming, answer.advice, &described.advice));
	struct symbol_request lines = assembly_lines_explain(&use->lines, module->kind);
	TRY(keep_text(naming, lines.source, &described.lines));
	TRY(keep_text(naming, lines.reason, &described.lines_reason));
	TRY(keep_text(naming, lines.advice, &described.lines_advice));
	const struct symbol_request *searched = use->lines.pdb ?: &answer;
	described.line_symbols = searched->symbols;
	TRY(vector_resize(&described.tried, searched->tried_count));
	for (size_t i = 0; i < searched->tried_count; i++)
		TRY(keep_text(naming, searched->tried[i], &described.tried.items[i]));
	return profile_tables_module(naming->tables, &described, &use->in_profile);
}

static struct symfold_error *describe_modules(struct naming *naming)
{
	static const struct module unknown = {.kind = MODULE_UNKNOWN, .name = "[unknown]"};
	const struct trace *trace = naming->trace;
	for (size_t id = 0; id < naming->modules.count; id++) {
		const struct module *module =
			id < trace->modules.count ? &trace->modules.items[id] : &unknown;
		if (naming->modules.items[id].weight)
			TRY(describe_module(naming, module, &naming->modules.items[id]));
	}
	return NULL;
}

static struct symfold_error *push_frame(struct naming *naming, struct stored_frame frame,
					const struct source_frame *source)
{
	uint32_t id;
	if (naming->tables->names_only) {
		frame.offset = 0;
	} else {
		frame.line = source->line;
		TRY(profile_tables_text(naming->tables, source->file, &frame.file));
	}
	TRY(profile_tables_text(naming->tables, source->function, &frame.function));
	TRY(profile_tables_frame(naming->tables, frame, &id));
	return vector_push(&naming->expanded, id);
}

static struct symfold_error *expand_named_frame(struct naming *naming, struct stored_frame frame,
						const struct named_frame *named)
{
	const struct string_pool *strings = &naming->trace->strings;
	struct source_frame source = {string_pool_bytes(strings, named->function),
				      string_pool_bytes(strings, named->file), named->line};
	if (named->inlined && naming->drops_inlines)
		return NULL;
	frame.flags = (named->inlined ? FRAME_INLINED : 0) | (named->in_kernel ? FRAME_KERNEL : 0);
	// Folded text is all verbatim; in any other trace such a frame is a marker.
	if (named->spelling == SPELLING_VERBATIM && named->module == NO_ID &&
	    !naming->trace->stacks_only)
		frame = (struct stored_frame){.module = NO_ID, .flags = FRAME_MARKER};
	frame.spelling = named->spelling;
	frame.function_start = named->function_start;
	return push_frame(naming, frame, &source);
}

static struct symfold_error *expand(struct naming *naming, const struct location *location,
				    const struct place *place)
{
	const struct module_use *module = &naming->modules.items[place->module];
	struct stored_frame frame = {.module = module->in_profile, .offset = place->offset};
	if (location->space == NO_ID && (place->function || !module->answer))
		return expand_named_frame(naming, frame,
					  &naming->trace->frames.items[location->named_frame]);

	uint32_t flags = location->space == KERNEL_SPACE ? FRAME_KERNEL : 0;
	source_frames *found = &naming->found;
	found->count = 0;
	if (!place->function && module->answer && module->answer->symbols)
		TRY(module_symbols_lookup(module->answer->symbols, place->offset, found));
	bool is_generated = !found->count && place->jit.source_plus_one;
	if (is_generated)
		TRY(vector_push(found,
				jit_names_frame(&naming->jit, place->jit, location->address)));
	TRY(assembly_lines_find(&module->lines, naming->replay, location, found));
	if (!found->count) {
		struct bytes function =
			string_pool_bytes(&naming->trace->strings, name_in_trace(naming, place));
		TRY(vector_push(found, (struct source_frame){.function = function}));
		if (!function.size && module->answer && module->answer->symbols)
			frame.function_start = module_symbols_function_start(
				module->answer->symbols, place->offset);
		if (!function.size && !frame.function_start && location->space == NO_ID)
			frame.function_start =
				naming->trace->frames.items[location->named_frame].function_start;
	}
	size_t outermost = found->count - 1;
	size_t innermost = naming->drops_inlines ? outermost : 0;
	for (size_t i = found->count; i-- > innermost;) {
		frame.flags = flags | (i < outermost ? FRAME_INLINED : 0);
		TRY(push_frame(naming, frame, &found->items[i]));
	}
	if (is_generated && naming->replay->options.keeps_code)
		TRY(generated_code_add(&naming->tables->profile->generated,
				       *vector_last(&naming->expanded),
				       jit_names_methods(&naming->jit, place->jit),
				       place->jit.method, naming->trace->architecture));
	return NULL;
}

// Every process has its own locations, but they meet in the same libraries.
static void find_twins(struct naming *naming, const struct module_use *module)
{
	const struct keyed_id *first = NULL;
	VECTOR_FOR_EACH(nameless, &module->nameless) {
		struct place *place = &naming->places.items[nameless->id];
		uint32_t space = naming->replay->locations.list.items[nameless->id].space;
		if (place->jit.source_plus_one || space == NO_ID || space == KERNEL_SPACE)
			continue;
		if (first && first->key == nameless->key)
			place->twin_plus_one = first->id + 1;
		else
			first = nameless;
	}
}

static struct symfold_error *expand_locations(struct naming *naming)
{
	const struct locations *locations = &naming->replay->locations;
	TRY(vector_resize(&naming->expansions, locations->list.count));
	struct expansion *expansions = naming->expansions.items;
	for (size_t i = 0; i < locations->list.count; i++) {
		const struct place *place = &naming->places.items[i];
		if (!place->used)
			continue;
		if (i % 4096 == 0)
			TRY(monitor_progress(naming->trace->monitor, "naming", i,
					     locations->list.count));
		if (place->twin_plus_one) {
			expansions[i] = expansions[place->twin_plus_one - 1];
			continue;
		}
		size_t start = naming->expanded.count;
		TRY(expand(naming, &locations->list.items[i], place));
		if (naming->expanded.count >= NO_ID)
			return error_create(ERROR_LIMIT, "too many distinct frames");
		expansions[i] = expansion_of(&naming->expanded, (uint32_t)start);
		naming->drops_locations |= !expansions[i].count;
	}
	return NULL;
}

struct symfold_error *naming_run(struct collector *collector, struct profile_tables *tables,
				 bool drops_inlines, unsigned jobs)
{
	SCOPED_VALUE(naming_deinit)
	struct naming naming = {.replay = collector->replay,
				.summed = &collector->summed,
				.trace = collector->trace,
				.tables = tables,
				.drops_inlines = drops_inlines,
				.jobs = jobs};
	double total;
	TRY(weigh_stacks(&naming, &total));
	TRY(survey(&naming));
	TRY(load_symbols(&naming, total));
	TRY(find_jit_names(&naming));
	TRY(describe_modules(&naming));
	VECTOR_FOR_EACH(module, &naming.modules)
		find_twins(&naming, module);
	TRY(expand_locations(&naming));
	struct stack_expansion expansion = {
		.stacks = &naming.summed->stacks,
		.stack_weights = naming.stack_weights.items,
		.expansions = naming.expansions.items,
		.frames = naming.expanded.items,
		.drops_locations = naming.drops_locations,
		.jobs = jobs,
	};
	return stack_expansion_run(&expansion);
}
