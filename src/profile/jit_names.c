#include "profile/jit_names.h"

#include "base/limits.h"

// What the search for a module's names came to. Sources are given by index plus one.
struct jit_outcome {
	uint32_t used, failed;
	bool has_names; // from `used`
};

// One location's way through the files that may name it.
struct lookup {
	uint64_t address;
	struct jit_name name;
	bool is_reused;
	struct jit_outcome *outcome;
};

void jit_names_deinit(struct jit_names *names)
{
	map_deinit(&names->map_of_process);
	map_deinit(&names->outcome_of_module);
	vector_deinit(&names->outcomes);
}

static const struct process_table *table_of(const struct jit_code *jit)
{
	return jit->locations->processes;
}

static const struct jit_file *file_of(const struct jit_names *names, uint32_t source_plus_one)
{
	return &names->code->sources.items[source_plus_one - 1].file;
}

// Whether a file was there, and could not be used.
static bool was_refused(const struct jit_file *file)
{
	return file->reason && file->reason_code != REASON_NOT_FOUND &&
	       file->reason_code != REASON_DISABLED;
}

static struct symfold_error *find_outcome(struct jit_names *names, uint32_t module,
					  struct jit_outcome **out)
{
	uint64_t *index_plus_one;
	TRY(map_slot(&names->outcome_of_module, module, &index_plus_one));
	if (!*index_plus_one) {
		TRY(vector_push(&names->outcomes, (struct jit_outcome){0}));
		*index_plus_one = names->outcomes.count;
	}
	*out = &names->outcomes.items[*index_plus_one - 1];
	return NULL;
}

// A forked process may list methods in the memory that it inherited, in its own, or in both.
static bool fits_memory(const void *context, uint32_t process, const struct jit_methods *methods)
{
	const struct jit_code *jit = context;
	for (unsigned steps = 0; steps < LIMIT_JIT_ANCESTORS && process != NO_ID; steps++) {
		if (jit_methods_overlap(methods, &jit->processes.items[process].memory))
			return true;
		process = table_of(jit)->processes.items[process].forked_from;
	}
	return false;
}

// Forked kin share their addresses, and so may programs that run without randomisation.
static bool is_claimed(const void *context, uint32_t process, uint32_t pid,
		       const struct jit_methods *methods)
{
	const struct jit_code *jit = context;
	const struct process_table *table = table_of(jit);
	uint32_t namesake = map_find_id(&table->current_process, pid);
	if (namesake != NO_ID && table->processes.items[namesake].forked_from != NO_ID)
		return true;
	for (uint32_t other = 0; other < jit->processes.count; other++) {
		bool is_own_child = table->processes.items[other].forked_from == process;
		if (other != process && !is_own_child &&
		    jit_methods_overlap(methods, &jit->processes.items[other].memory))
			return true;
	}
	return false;
}

// `mapper` is the process itself or the ancestor whose memory it inherited; or NO_ID, for code
// in a mapped file.
static struct jit_source describe_map(const struct jit_code *jit, uint32_t process, uint32_t mapper)
{
	const struct process *lifetime = &table_of(jit)->processes.items[process];
	struct jit_source source = {
		.query = {.pid = lifetime->pid,
			  .began_ns = JIT_LISTED_AT_START,
			  .fits_memory = mapper == NO_ID ? NULL : fits_memory,
			  .is_claimed = mapper == process ? is_claimed : NULL,
			  .context = jit,
			  .process = process},
	};
	if (lifetime->forked_from != NO_ID)
		source.query.began_ns = lifetime->start_ns;
	else if (mapper == process)
		source.query.began_ns = jit->processes.items[process].began_ns;
	uint32_t last = map_find_id(mapper == NO_ID ? &table_of(jit)->current_process
						    : &jit->last_process_of_pid,
				    lifetime->pid);
	if (last != NO_ID && last > process) {
		source.was_sought = true;
		source.file.reason_code = REASON_ANOTHER_RUN;
		source.file.reason = "a later process had the same pid, and so the same perf map";
	}
	return source;
}

static struct symfold_error *ask(struct jit_names *names, uint32_t id, bool is_replayed,
				 struct lookup *lookup)
{
	struct jit_source *source = &names->code->sources.items[id];
	TRY(jit_code_load(names->code, source));
	const struct jit_file *file = &source->file;
	struct jit_outcome *outcome = lookup->outcome;
	if (!file->source) {
		if (!outcome->failed ||
		    was_refused(file) > was_refused(file_of(names, outcome->failed)))
			outcome->failed = id + 1;
		return NULL;
	}
	outcome->used = outcome->used ?: id + 1;
	if (lookup->name.source_plus_one || (is_replayed && file->times))
		return NULL;
	uint32_t method;
	TRY(jit_methods_find_latest(&file->content->methods, lookup->address, &method,
				    &lookup->is_reused));
	if (method != NO_ID)
		lookup->name = (struct jit_name){id + 1, method};
	if (lookup->is_reused && !names->reused_count++)
		names->reused_source = file->source;
	return NULL;
}

static struct symfold_error *ask_files_of(struct jit_names *names, uint32_t process,
					  uint32_t mapper, bool is_sampled, struct lookup *lookup)
{
	struct jit_code *jit = names->code;
	VECTOR_FOR_EACH(id, &jit->processes.items[process].dumps)
		TRY(ask(names, *id, is_sampled, lookup));
	if (lookup->name.source_plus_one)
		return NULL;
	uint64_t *map_plus_one;
	TRY(map_slot(&names->map_of_process, map_key(process, mapper == NO_ID), &map_plus_one));
	if (!*map_plus_one) {
		TRY(vector_push(&jit->sources, describe_map(jit, process, mapper)));
		*map_plus_one = jit->sources.count;
	}
	return ask(names, (uint32_t)*map_plus_one - 1, false, lookup);
}

static struct symfold_error *find_method(struct jit_names *names, const struct location *location,
					 uint32_t module_id, bool lacks_file, struct lookup *lookup)
{
	const struct jit_code *jit = names->code;
	const struct module *module = &table_of(jit)->trace->modules.items[module_id];
	const struct region *method = locations_region(jit->locations, location, LAYER_METHOD);
	bool is_replayed = method && method->jit_method,
	     is_anonymous = module->form == FORM_ANONYMOUS;
	// A runtime may keep its code in any file that it has made for itself.
	bool may_be_generated = module->form == FORM_ELF && lacks_file && !module->id.kind;
	if (!is_replayed && !is_anonymous && !may_be_generated)
		return NULL;
	uint32_t process = location->space - 1;
	uint32_t mapper = jit_code_mapper(jit, process, location->address);
	// What was generated here came before this file or after it.
	if (!is_anonymous && mapper != NO_ID)
		return NULL;

	TRY(find_outcome(names, module_id, &lookup->outcome));
	if (is_replayed) {
		struct jit_name name = jit->replayed.items[method->jit_method - 1];
		if (file_of(names, name.source_plus_one)->source) {
			lookup->name = name;
			return NULL;
		}
	}
	if (is_anonymous ? mapper != NO_ID : may_be_generated)
		TRY(ask_files_of(names, process, mapper, true, lookup));
	if (mapper != NO_ID && mapper != process && !lookup->name.source_plus_one)
		TRY(ask_files_of(names, mapper, mapper, false, lookup));
	return NULL;
}

// The last method is likely right in a process that ran long before the recording, and often wrong
// in any other. So it is mentioned, but its own row does not get the samples.
static struct symfold_error *word_doubt(const struct jit_names *names, struct jit_name *name)
{
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	buffer_printf(&text, "[%.*s or earlier code]",
		      BYTES_FORMAT(jit_names_methods(names, *name)->list.items[name->method].name));
	TRY(buffer_check(&text));
	return string_pool_intern(&table_of(names->code)->trace->strings, buffer_bytes(&text),
				  &name->doubtful_name);
}

struct symfold_error *jit_names_find(struct jit_names *names, const struct location *location,
				     uint32_t module, bool lacks_file, struct jit_name *out)
{
	struct lookup lookup = {.address = location->address};
	if (module < table_of(names->code)->trace->modules.count)
		TRY(find_method(names, location, module, lacks_file, &lookup));
	*out = lookup.name;
	if (!out->source_plus_one)
		return NULL;
	const struct jit_file *file = file_of(names, out->source_plus_one);
	if (file->times == JIT_TIMES_ESTIMATED)
		names->estimated_source = names->estimated_source ?: file->source;
	if (!lookup.outcome->has_names)
		lookup.outcome->used = out->source_plus_one;
	lookup.outcome->has_names = true;
	TRY(jit_methods_spell(&file->content->methods, out->method));
	return lookup.is_reused ? word_doubt(names, out) : NULL;
}

const struct jit_methods *jit_names_methods(const struct jit_names *names, struct jit_name name)
{
	return &file_of(names, name.source_plus_one)->content->methods;
}

struct source_frame jit_names_frame(const struct jit_names *names, struct jit_name name,
				    uint64_t address)
{
	const struct string_pool *strings = &table_of(names->code)->trace->strings;
	if (name.doubtful_name)
		return (struct source_frame){
			.function = string_pool_bytes(strings, name.doubtful_name)};
	return jit_methods_frame(jit_names_methods(names, name), name.method, address);
}

static bool is_precompiled_dotnet(const struct trace *trace, const struct module *module)
{
	if (module->form != FORM_ELF || !bytes_ends_with(bytes_of_string(module->name), ".dll"))
		return false;
	VECTOR_FOR_EACH(other, &trace->modules) {
		if (!strcmp(other->name, "libcoreclr.so"))
			return true;
	}
	return false;
}

static void explain_failure(const struct jit_source *source, struct symbol_request *answer)
{
	answer->reason = source->file.reason;
	answer->reason_code = source->file.reason_code;
	// Otherwise the advice is to have the runtime write a file at all.
	if (was_refused(&source->file) || (source->query.dump_path && answer->advice))
		answer->advice =
			"put this run's file beside the trace (not in /tmp), or under a --sysroot; "
			"--sysroot / vouches for the one that is in place";
}

void jit_names_explain(const struct jit_names *names, uint32_t module_id,
		       struct symbol_request *answer)
{
	const struct trace *trace = table_of(names->code)->trace;
	const uint64_t *index_plus_one = map_find(&names->outcome_of_module, module_id);
	if (!index_plus_one || answer->source)
		return;
	const struct module *module = &trace->modules.items[module_id];
	const struct jit_outcome *outcome = &names->outcomes.items[*index_plus_one - 1];
	bool is_anonymous = module->form == FORM_ANONYMOUS;
	if (outcome->has_names || (is_anonymous && outcome->used)) {
		const struct jit_file *used = file_of(names, outcome->used);
		*answer =
			(struct symbol_request){.source = used->source, .evidence = used->evidence};
		if (outcome->failed && was_refused(file_of(names, outcome->failed)))
			explain_failure(&names->code->sources.items[outcome->failed - 1], answer);
	} else if (is_anonymous && outcome->failed) {
		explain_failure(&names->code->sources.items[outcome->failed - 1], answer);
	} else if (answer->reason_code != REASON_DISABLED && is_precompiled_dotnet(trace, module)) {
		*answer = (struct symbol_request){
			.reason_code = REASON_NOT_RECORDED,
			.reason = "precompiled .NET code, which no perf map lists",
			.advice =
				"record with DOTNET_ReadyToRun=0 DOTNET_PerfMapEnabled=3, so that it is "
				"compiled and listed",
		};
	}
}

void jit_names_note_doubts(const struct jit_names *names)
{
	const struct trace *trace = table_of(names->code)->trace;
	if (names->estimated_source)
		monitor_note(trace->monitor,
			     "%s: its clock is not that of %s, so an address that was reused may "
			     "have the wrong name; record with perf record -k mono",
			     trace->name, names->estimated_source);
	if (names->reused_count)
		monitor_note(
			trace->monitor,
			"%s: %zu sampled %s more than one method, as in %s, which does not say when; "
			"see the frames [NAME or earlier code]. symfold record tells them apart, and "
			"so does a jitdump, such as that of node --perf-prof under perf record -k mono",
			trace->name, names->reused_count,
			names->reused_count == 1 ? "address held" : "addresses held",
			names->reused_source);
}
