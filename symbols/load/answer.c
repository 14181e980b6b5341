#include "symbols/load/answer.h"

#include "symbols/find/evidence.h"
#include "symbols/load/code_origin.h"
#include "symbols/load/placement.h"

struct module_symbols {
	const struct index *index;
	const struct segment_table *segments; // NULL if offsets are addresses already
	uint64_t bias;
};

struct symfold_error *module_symbols_lookup(const struct module_symbols *symbols, uint64_t offset,
					    source_frames *frames)
{
	frames->count = 0;
	if (symbols->segments && !segment_table_address(symbols->segments, offset, &offset))
		return NULL;
	return index_lookup(symbols->index, offset - symbols->bias, frames);
}

struct symfold_error *module_symbols_lookup_details(const struct module_symbols *symbols,
						    uint64_t address, struct detailed_frames *out)
{
	return index_lookup_details(symbols->index, address - symbols->bias, out);
}

const struct index *module_symbols_index(const struct module_symbols *symbols)
{
	return symbols->index;
}

uint64_t module_symbols_function_start(const struct module_symbols *symbols, uint64_t offset)
{
	uint64_t start;
	if (symbols->segments && !segment_table_address(symbols->segments, offset, &offset))
		return 0;
	return index_function_start(symbols->index, offset - symbols->bias, &start) ? start : 0;
}

static bool give_reason(struct symbol_request *request, struct reason reason)
{
	request->reason_code = reason.code;
	request->reason = reason.text;
	request->advice = reason.advice;
	return reason.text;
}

static struct reason reason_not_to_search(const struct symbol_options *options,
					  const struct module *module)
{
	if (options->no_symbols)
		return (struct reason){REASON_DISABLED, "--no-symbols was given"};
	switch (module->form) {
	case FORM_ELF:
	case FORM_VDSO:
	case FORM_PE:
	case FORM_LINUX_MODULE:
		return (struct reason){0};
	case FORM_LINUX_KERNEL:
		if (module->anchor_address)
			return (struct reason){0};
		return (struct reason){
			REASON_HIDDEN, "the kernel's address was hidden from the recorder",
			"record as root, or with the sysctl kernel.kptr_restrict at 0"};
	case FORM_MACH_O:
		if (module->id.kind)
			return (struct reason){0};
		return (struct reason){REASON_NOT_RECORDED, "the trace has no UUID for it"};
	case FORM_IL:
		if (module->id.kind)
			return (struct reason){0};
		return (struct reason){REASON_NOT_RECORDED,
				       "the trace names no portable PDB for it",
				       "build it with <DebugType>portable</DebugType>"};
	case FORM_ANONYMOUS:
		return (struct reason){
			REASON_NOT_FOUND, "no perf map or jitdump names this code",
			"have the runtime write one, as with node --perf-basic-prof or jcmd PID Compiler.perfmap"};
	default:
		return (struct reason){REASON_NOT_RECORDED, "the trace does not name this code"};
	}
}

bool answer_without_search(const struct symbol_options *options, const struct module *module,
			   struct symbol_request *request)
{
	request->id = module->id;
	return give_reason(request, reason_not_to_search(options, module));
}

// How to get a file that was not found.
static const char *advice_for(const struct search *search)
{
	bool is_of_kernel = search_is_for_kernel(search) || search->form == FORM_VDSO;
	if (!search->id.kind && !is_of_kernel)
		return ADVICE_NO_IDENTITY;
	if (search->server_skipped && search->context->options.offline)
		return "run symfold fetch with the network, or import a cache";
	if (search->server_skipped)
		return "it is below --fetch-percent; lower that, or run symfold fetch";
	if (search->miss_remembered)
		return "a server lacked it earlier; --retry-misses asks again";
	if (is_of_kernel)
		return "install that kernel's debug symbols, or import what symfold cache export "
		       "writes on the machine that runs it";
	if (search->id.is_uuid)
		return "make its dSYM bundle with dsymutil, or say where that is with --symbols";
	if (search->id.kind == IDENTITY_BUILD_ID)
		return "install its debug symbols, or say where they are with --symbols or --sysroot";
	return "name a directory or a server that has its PDB with --symbols";
}

static struct reason why_no_file(struct search *search)
{
	const struct symbol_file *richest = search_richest(search);
	if (search->problem.text)
		return search->problem;
	if (richest)
		return (struct reason){REASON_STRIPPED,
				       search_format(search,
						     "%s is stripped, and no debug file was found",
						     richest->source)};
	if (!search->id.kind && search->form == FORM_ELF)
		return (struct reason){
			REASON_NOT_FOUND,
			"the trace has no build id for it, and its file was not found"};
	if (!search->id.kind)
		return (struct reason){
			REASON_NO_EVIDENCE,
			"the trace has no build id for it, and its kernel is not the running one"};
	if (search->server_skipped)
		return (struct reason){
			REASON_NOT_FETCHED,
			search->context->options.offline
				? "not on this machine or in the cache, and --offline was given"
				: "not on this machine, and too small a share to download"};
	const char *text = "no file with its build id was found";
	if (search_is_for_kernel(search))
		text = "no debug file or kallsyms of the recorded kernel was found";
	else if (search->id.is_uuid)
		text = "no file with its UUID was found";
	else if (search->id.kind == IDENTITY_PE)
		text = "the trace does not name its PDB, and the image was not found";
	else if (search->id.kind == IDENTITY_PDB)
		text = "its PDB was not found";
	return (struct reason){REASON_NOT_FOUND, text};
}

static struct reason why_names_are_missing(struct module_load *load)
{
	struct search *search = &load->search;
	const struct index_info *info = load->index ? index_info(load->index) : NULL;
	if (!info || !info->richness) {
		struct reason reason = why_no_file(search);
		if (!reason.advice || search->server_skipped)
			reason.advice = load->loss ? NULL : advice_for(search);
		return reason;
	}
	if (load->loss || *info->warning)
		return (struct reason){REASON_UNREADABLE, load->loss ?: info->warning};
	if (info->lacks_files)
		return (struct reason){REASON_INCOMPLETE,
				       "a part of its debug information (dwz, .dwo) was not found",
				       advice_for(search)};
	if (info->richness != RICHNESS_EXPORTS)
		return (struct reason){0};
	const char *problem = search->problem.text;
	return (struct reason){REASON_EXPORTS_ONLY,
			       search_format(search, "only its exported functions have names%s%s",
					     problem ? "; " : "", problem ?: ""),
			       advice_for(search)};
}

struct symfold_error *answer_explain(struct module_load *load, const struct loaded_module *earlier,
				     struct loaded_module *out)
{
	struct search *search = &load->search;
	out->reason = why_names_are_missing(load);
	TRY(search_check(search));
	TRY(search_context_keep_text(search->context, &out->reason.text));
	if (earlier && !earlier->index && !load->index &&
	    earlier->reason.text == out->reason.text && earlier->trace_hash != out->trace_hash) {
		out->tried = earlier->tried;
		out->tried_count = earlier->tried_count;
		return NULL;
	}
	VECTOR_FOR_EACH(place, &search->tried)
		TRY(search_context_keep_text(search->context, place));
	const void *tried = NULL;
	if (search->tried.count)
		TRY(search_context_keep(search->context, search->tried.items,
					search->tried.count * sizeof(*search->tried.items),
					&tried));
	out->tried = tried;
	out->tried_count = search->tried.count;
	return NULL;
}

static struct symfold_error *place(const struct loaded_module *loaded, const struct module_use *use,
				   struct placement *out)
{
	struct index_layout layout = {index_info(loaded->index), loaded->binary_segments,
				      loaded->is_from_breakpad};
	return placement_of(use, &layout, out);
}

static struct symfold_error *keep_symbols(struct search_context *context, const struct index *index,
					  const struct placement *placement,
					  const struct module_symbols **out)
{
	struct module_symbols symbols = {.index = index, .bias = placement->bias};
	if (placement->segments.count)
		TRY(search_context_keep_segments(context, &placement->segments, &symbols.segments));
	const void *kept;
	TRY(search_context_keep(context, &symbols, sizeof(symbols), &kept));
	*out = kept;
	return NULL;
}

static struct symfold_error *names_every_offset(const struct symbol_request *request, bool *out)
{
	SCOPED_VALUE(vector_deinit) source_frames frames = {0};
	*out = request->offset_count;
	for (size_t i = 0; i < request->offset_count && *out; i++) {
		TRY(module_symbols_lookup(request->symbols, request->offsets[i], &frames));
		*out = frames.count;
	}
	return NULL;
}

struct symfold_error *answer_request(struct search_context *context,
				     const struct loaded_module *loaded,
				     const struct module_use *use, struct symbol_request *request)
{
	const struct module *module = use ? use->module : NULL;
	if (!module || !module->id.kind || !identity_equal(&module->id, &loaded->id))
		request->id =
			identity_is_content_hash(&loaded->id) ? (struct identity){0} : loaded->id;
	request->tried = loaded->tried;
	request->tried_count = loaded->tried_count;
	give_reason(request, loaded->reason);
	const struct index_info *info = loaded->index ? index_info(loaded->index) : NULL;
	if (!info || !info->richness)
		return NULL;

	struct placement placement;
	SCOPED(error_destroy) struct symfold_error *err = place(loaded, use, &placement);
	if (err) {
		struct reason reason = {REASON_NEEDS_BINARY, error_message(err),
					"say where the binary is with --symbols or --sysroot"};
		if (module && module->kind == MODULE_KERNEL)
			reason = (struct reason){REASON_NOT_RECORDED, reason.text};
		TRY(search_context_keep_text(context, &reason.text));
		give_reason(request, reason);
		return NULL;
	}
	TRY(keep_symbols(context, loaded->index, &placement, &request->symbols));
	if (request->wants_code && module && module->form != FORM_IL)
		TRY(code_origin_keep(context, loaded, module, &placement, &request->code));
	request->source = info->source;
	request->evidence = use ? use->evidence : EVIDENCE_VOUCHED;
	if (loaded->evidence && loaded->evidence != EVIDENCE_IDENTITY)
		request->evidence = loaded->evidence;
	request->unverified = use && use->evidence != EVIDENCE_IDENTITY;
	request->exports_only =
		info->richness == RICHNESS_EXPORTS &&
		(module ? module->form == FORM_PE : loaded->id.kind != IDENTITY_BUILD_ID);
	// Unlike ELF's, a PE's exports have no sizes, and may take in their neighbours.
	bool lacks_nothing = false;
	if (request->reason_code == REASON_EXPORTS_ONLY && !request->exports_only)
		TRY(names_every_offset(request, &lacks_nothing));
	if (lacks_nothing)
		give_reason(request, (struct reason){0});
	return NULL;
}

struct symfold_error *answer_unwind_rules(struct search_context *context,
					  const struct loaded_module *loaded,
					  const struct module_use *use,
					  const struct index_info **out)
{
	*out = NULL;
	if (!loaded->index)
		return NULL;
	struct placement placement;
	SCOPED(error_destroy) struct symfold_error *err = place(loaded, use, &placement);
	if (err)
		return NULL;
	const struct segment_table *segments;
	TRY(search_context_keep_segments(context, &placement.segments, &segments));
	struct index_info info;
	memcpy(&info, index_info(loaded->index), sizeof(info));
	memcpy(&info.segments, segments, sizeof(info.segments));
	const void *kept;
	TRY(search_context_keep(context, &info, sizeof(info), &kept));
	*out = kept;
	return NULL;
}
