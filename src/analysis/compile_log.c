#include "analysis/compile_log.h"

#include "analysis/coverage.h"

// Compilations nest only a few deep. Starts beyond this have lost their ends.
enum { MOST_OPEN = 64 };

static void forget_threads(struct compile_log *log)
{
	VECTOR_FOR_EACH(open, &log->open_of_thread)
		vector_deinit(open);
	log->open_of_thread.count = 0;
}

void compile_log_deinit(struct compile_log *log)
{
	forget_threads(log);
	vector_deinit(&log->open_of_thread);
	vector_deinit(&log->compilations);
	string_pool_deinit(&log->names);
}

static struct symfold_error *append(struct compile_log *log, const struct analysis *analysis,
				    const struct event *event, uint32_t thread)
{
	const struct compile_event *compile = &event->compile;
	if (log->compilations.count >= NO_ID)
		return error_create(ERROR_LIMIT, "too many compiled methods");
	struct compilation added = {
		.method_id = compile->method_id,
		.start_ns = event->time_ns,
		.end_ns = event->time_ns,
		.module = compile->module,
		.process = log->first_process + analysis->processes->threads.items[thread].process,
		.trace = analysis->trace_number,
		.pid = event->pid,
		.token = compile->token,
		.il_bytes = compile->il_bytes,
	};
	TRY(string_pool_intern(&log->names, compile->name, &added.name));
	return vector_push(&log->compilations, added);
}

// Any that began inside the one that ends will never end themselves.
static struct compilation *close_open(struct compile_log *log, u32_vector *open,
				      const struct event *event)
{
	struct compilation *all = log->compilations.items;
	for (size_t i = open->count; i--;) {
		struct compilation *ended = &all[open->items[i]];
		if (ended->method_id != event->compile.method_id)
			continue;
		ended->timed = true;
		ended->end_ns = MAX_OF(event->time_ns, ended->start_ns);
		open->count = i;
		if (i) {
			int64_t *nested_ns = &all[open->items[i - 1]].nested_ns;
			*nested_ns = saturating_add_ns(*nested_ns, ended->end_ns - ended->start_ns);
		}
		return ended;
	}
	return NULL;
}

struct symfold_error *compile_log_add(struct compile_log *log, const struct analysis *analysis,
				      const struct event *event, uint32_t thread, bool selected,
				      const struct compilation **ended_out)
{
	*ended_out = NULL;
	if (thread >= log->open_of_thread.count)
		TRY(vector_resize(&log->open_of_thread, (size_t)thread + 1));
	u32_vector *open = &log->open_of_thread.items[thread];
	if (event->action == ACTION_START) {
		TRY(append(log, analysis, event, thread));
		vector_last(&log->compilations)->started = selected;
		if (open->count == MOST_OPEN)
			memmove(open->items, open->items + 1, --open->count * sizeof(*open->items));
		return vector_push(open, (uint32_t)log->compilations.count - 1);
	}
	struct compilation *ended = close_open(log, open, event);
	if (!ended) {
		TRY(append(log, analysis, event, thread));
		ended = vector_last(&log->compilations);
	}
	ended->loaded = selected;
	ended->native_bytes = event->compile.native_bytes;
	ended->tier = event->compile.tier;
	ended->jitted = event->compile.jitted;
	*ended_out = ended;
	return NULL;
}

struct symfold_error *compile_log_end_trace(struct compile_log *log,
					    const struct analysis *analysis)
{
	size_t kept = log->first_compilation;
	for (size_t i = kept; i < log->compilations.count; i++) {
		struct compilation compilation = log->compilations.items[i];
		if (!compilation.started && !compilation.loaded)
			continue;
		const char *module = analysis->trace->modules.items[compilation.module].name;
		TRY(string_pool_intern(&log->names, bytes_of_string(module), &compilation.module));
		log->compilations.items[kept++] = compilation;
	}
	log->first_compilation = log->compilations.count = kept;
	log->first_process += (uint32_t)analysis->processes->processes.count;
	forget_threads(log);
	return NULL;
}
