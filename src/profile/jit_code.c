#include "profile/jit_code.h"

#include "base/limits.h"
#include "symbols/jit/jitdump_rules.h"

#define LATE_LOGGING_NS UINT64_C(10000000000)

void jit_code_deinit(struct jit_code *jit)
{
	VECTOR_FOR_EACH(source, &jit->sources)
		jit_content_release(source->file.content);
	VECTOR_FOR_EACH(process, &jit->processes) {
		range_map_deinit(&process->memory);
		vector_deinit(&process->dumps);
	}
	vector_deinit(&jit->sources);
	vector_deinit(&jit->processes);
	vector_deinit(&jit->due_ns);
	vector_deinit(&jit->replayed);
	map_deinit(&jit->last_process_of_pid);
}

static struct trace *trace_of(const struct jit_code *jit)
{
	return jit->locations->processes->trace;
}

static const struct process *lifetime_of(const struct jit_code *jit, uint32_t process)
{
	return &jit->locations->processes->processes.items[process];
}

static struct symfold_error *add_processes(struct jit_code *jit)
{
	size_t count = jit->locations->processes->processes.count;
	while (jit->due_ns.count < count)
		TRY(vector_push(&jit->due_ns, INT64_MAX));
	return vector_resize(&jit->processes, count);
}

static struct symfold_error *announce(struct jit_code *jit, uint32_t process,
				      struct jit_query query)
{
	u32_vector *dumps = &jit->processes.items[process].dumps;
	VECTOR_FOR_EACH(id, dumps) {
		struct jit_source *source = &jit->sources.items[*id];
		// After an exec the file is begun anew, so only a refused one is worth another try.
		if (!strcmp(source->query.dump_path, query.dump_path) &&
		    source->file.reason_code != REASON_ANOTHER_RUN) {
			source->query = source->was_sought ? source->query : query;
			return NULL;
		}
	}
	if (dumps->count >= LIMIT_JIT_DUMPS_PER_PROCESS)
		return NULL;
	struct jit_source source = {.query = query};
	TRY(trace_add_module(trace_of(jit), module_of_anonymous_code(query.pid), &source.module));
	TRY(vector_push(&jit->sources, source));
	jit->due_ns.items[process] = 0;
	jit->rules_version++;
	return vector_push(dumps, (uint32_t)jit->sources.count - 1);
}

static int64_t time_of_mapping(const struct trace *trace, const struct event *event)
{
	if (event->action == ACTION_RUNDOWN)
		return JIT_LISTED_AT_END;
	// What was mapped earlier is listed before the recorder's clock starts.
	return trace->clock_origin_ns ? event->time_ns : JIT_LISTED_AT_START;
}

struct symfold_error *jit_code_apply(struct jit_code *jit, const struct event *event)
{
	const struct trace *trace = trace_of(jit);
	const struct image_event *image = &event->image;
	const struct module *module =
		image->module == NO_ID ? NULL : &trace->modules.items[image->module];
	if (!module || event->in_kernel || event->action == ACTION_END ||
	    (module->form != FORM_ANONYMOUS && module->form != FORM_JIT_DUMP_FILE))
		return NULL;
	uint32_t id;
	TRY(process_table_process(jit->locations->processes, event->pid, &id));
	TRY(locations_add_spaces(jit->locations));
	TRY(add_processes(jit));
	if (module->form == FORM_JIT_DUMP_FILE)
		return announce(jit, id,
				(struct jit_query){.pid = event->pid,
						   .process = id,
						   .dump_path = module->path,
						   .began_ns = time_of_mapping(trace, event)});
	struct jit_process *process = &jit->processes.items[id];
	if (!process->memory.blocks.count)
		process->began_ns = time_of_mapping(trace, event);
	TRY(map_set(&jit->last_process_of_pid, event->pid, id));
	struct range range = {image->start, saturating_add(image->start, image->size)};
	return range_map_set(&process->memory, range);
}

static struct symfold_error *confirm(struct jit_code *jit, struct jit_source *source)
{
	source->query.ended_ns = jit->processes.items[source->query.process].ended_ns;
	return source->file.source ? symbolizer_confirm_jit_file(jit->symbolizer, trace_of(jit),
								 &source->query, &source->file)
				   : NULL;
}

struct symfold_error *jit_code_load(struct jit_code *jit, struct jit_source *source)
{
	if (source->was_sought)
		return NULL;
	if (!jit->symbolizer)
		return error_create(ERROR_CANCELLED, "JIT code needs symbols");
	source->was_sought = true;
	source->query.ended_ns =
		jit->is_finished ? jit->processes.items[source->query.process].ended_ns : INT64_MAX;
	TRY(symbolizer_find_jit_file(jit->symbolizer, trace_of(jit), &source->query,
				     &source->file));
	return jit->is_finished ? confirm(jit, source) : NULL;
}

static struct symfold_error *replay_next(struct jit_code *jit, uint32_t process, uint32_t id)
{
	struct jit_source *source = &jit->sources.items[id];
	struct jit_name name = {id + 1, (uint32_t)source->replayed_count++};
	const struct jit_method *method = &source->file.content->methods.list.items[name.method];
	if (jit->replayed.count >= NO_ID / 4)
		return error_create(ERROR_LIMIT, "too many JIT methods");
	TRY(vector_push(&jit->replayed, name));
	jit->rules_version += source->file.content->methods.rules.count != 0;
	uint32_t space = space_of_process(process);
	if (method->moved_from)
		TRY(locations_vacate(jit->locations, space, LAYER_METHOD, method->moved_from,
				     method->moved_from + (method->end - method->start)));
	struct region region = {method->start, method->end, method->start, source->module,
				.jit_method = (uint32_t)jit->replayed.count};
	return locations_change_code(jit->locations, space, LAYER_METHOD, ACTION_START, region);
}

struct symfold_error *jit_code_replay(struct jit_code *jit, uint32_t process, int64_t time_ns)
{
	int64_t due_ns = INT64_MAX;
	VECTOR_FOR_EACH(id, &jit->processes.items[process].dumps) {
		struct jit_source *source = &jit->sources.items[*id];
		TRY(jit_code_load(jit, source));
		if (!source->file.times)
			continue;
		const struct jit_methods *methods = &source->file.content->methods;
		while (source->replayed_count < methods->list.count) {
			int64_t next_ns = (int64_t)methods->list.items[source->replayed_count].time;
			if (next_ns > time_ns) {
				due_ns = MIN_OF(due_ns, next_ns);
				break;
			}
			TRY(replay_next(jit, process, *id));
		}
	}
	jit->due_ns.items[process] = due_ns;
	return NULL;
}

// The end that a trace gives for a process may be that of its main thread alone.
static void find_ends(struct jit_code *jit)
{
	const struct process_table *table = jit->locations->processes;
	for (uint32_t id = 0; id < jit->processes.count; id++)
		jit->processes.items[id].ended_ns = lifetime_of(jit, id)->end_ns;
	VECTOR_FOR_EACH(thread, &table->threads) {
		int64_t *ended_ns = &jit->processes.items[thread->process].ended_ns;
		// A thread that is never seen to end may have had its record lost.
		if (thread->end_ns != INT64_MAX)
			*ended_ns = MAX_OF(*ended_ns, thread->end_ns);
	}
}

// A runtime may log a method after its last sample. What comes much later, or
// after the process has ended, is other code.
struct symfold_error *jit_code_finish(struct jit_code *jit)
{
	TRY(add_processes(jit));
	find_ends(jit);
	jit->is_finished = true;
	VECTOR_FOR_EACH(source, &jit->sources)
		TRY(confirm(jit, source));
	uint64_t latest_ns = saturating_add((uint64_t)trace_of(jit)->duration_ns, LATE_LOGGING_NS);
	for (uint32_t id = 0; id < jit->processes.count; id++) {
		uint64_t ended_ns = (uint64_t)jit->processes.items[id].ended_ns;
		if (jit->processes.items[id].dumps.count &&
		    locations_were_asked_of(jit->locations, space_of_process(id)))
			TRY(jit_code_replay(jit, id, (int64_t)MIN_OF(latest_ns, ended_ns)));
	}
	return NULL;
}

uint32_t jit_code_mapper(const struct jit_code *jit, uint32_t process, uint64_t address)
{
	for (unsigned steps = 0; steps < LIMIT_JIT_ANCESTORS && process != NO_ID; steps++) {
		if (process < jit->processes.count &&
		    range_map_find(&jit->processes.items[process].memory, address))
			return process;
		process = lifetime_of(jit, process)->forked_from;
	}
	return NO_ID;
}

// For a jitdump that is not replayed for the process at hand.
static struct symfold_error *find_latest(struct jit_code *jit, uint32_t process, uint64_t address,
					 struct jit_name *out)
{
	VECTOR_FOR_EACH(id, &jit->processes.items[process].dumps) {
		struct jit_source *source = &jit->sources.items[*id];
		TRY(jit_code_load(jit, source));
		uint32_t method = NO_ID;
		bool is_reused;
		if (source->file.source && source->file.content->methods.rules.count)
			TRY(jit_methods_find_latest(&source->file.content->methods, address,
						    &method, &is_reused));
		if (method != NO_ID)
			*out = (struct jit_name){*id + 1, method};
	}
	return NULL;
}

struct symfold_error *jit_code_find_rule(struct jit_code *jit, uint32_t process, uint64_t address,
					 struct unwind_rule *out)
{
	*out = (struct unwind_rule){0};
	uint32_t mapper = jit->sources.count ? jit_code_mapper(jit, process, address) : NO_ID;
	if (mapper == NO_ID)
		return NULL;
	const struct locations *locations = jit->locations;
	uint32_t region = address_space_find(
		&locations->spaces.items[space_of_process(process)].code, LAYER_METHOD, address);
	struct jit_name name = {0};
	if (region != NO_ID && locations->regions.items[region].jit_method)
		name = jit->replayed.items[locations->regions.items[region].jit_method - 1];
	else
		TRY(find_latest(jit, mapper, address, &name));
	if (!name.source_plus_one)
		return NULL;
	return jitdump_rules_find(
		&jit->sources.items[name.source_plus_one - 1].file.content->methods, name.method,
		address, out);
}
