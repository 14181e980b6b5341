// Feeds a nettrace stream to all that interprets the runtime's events: jit, gc and the heap.
#include <assert.h>

#include "analysis/gc.h"
#include "analysis/heap.h"
#include "analysis/jit_totals.h"
#include "read/nettrace/nettrace.h"
#include "tests/fuzz/fuzz.h"

struct reports {
	struct event_sink sink, heap_samples;
	struct process_table processes;
	struct jit_analysis jit;
	struct gc_analysis gc;
	struct derivation *heap;
};

static struct symfold_error *consume(struct event_sink *sink, const struct event *event)
{
	struct reports *reports = SINK_OWNER(sink, struct reports, sink);
	TRY(process_table_apply(&reports->processes, event));
	TRY(event_emit(&reports->jit.analysis.sink, event));
	TRY(event_emit(&reports->gc.analysis.sink, event));
	return event_emit(&reports->heap->sink, event);
}

static struct symfold_error *check_sample(struct event_sink *sink, const struct event *event)
{
	const struct trace *trace = SINK_OWNER(sink, struct reports, heap_samples)->processes.trace;
	assert(event->stack.depth >= 2);
	for (uint32_t i = 0; i < event->stack.depth; i++)
		assert(event->stack.named_frames[i] < trace->frames.count);
	return NULL;
}

static struct symfold_error *run(struct reports *reports, struct input *input)
{
	static const struct selection everything;
	struct trace *trace = reports->processes.trace;
	struct analysis *analyses[] = {&reports->jit.analysis, &reports->gc.analysis};
	for (size_t i = 0; i < ARRAY_LENGTH(analyses); i++) {
		analyses[i]->trace = trace;
		analyses[i]->processes = &reports->processes;
		analyses[i]->selection = &everything;
		if (analyses[i]->begin)
			TRY(analyses[i]->begin(analyses[i]));
	}
	struct priorities none = {0};
	struct derivation_setup setup = {.trace = trace,
					 .processes = &reports->processes,
					 .samples = &reports->heap_samples,
					 .selection = &everything,
					 .priorities = &none};
	TRY(heap_derived_event.create(&setup, &reports->heap));

	TRY(nettrace_reader.read(&(struct reading){&input, 1, trace, &reports->sink, 1}));
	for (size_t i = 0; i < ARRAY_LENGTH(analyses); i++)
		TRY(analyses[i]->end(analyses[i]));
	TRY(reports->heap->finish(reports->heap));
	gc_analysis_finish(&reports->gc);
	SCOPED_VALUE(jit_totals_deinit) struct jit_totals totals = {0};
	return jit_totals_compute(&reports->jit, NULL, &totals);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(input_destroy) struct input *input = NULL;
	SCOPED(trace_destroy) struct trace *trace = NULL;
	if (input_open_memory("fuzz", bytes_of(data, size), &input) ||
	    trace_create("fuzz", NULL, &trace))
		abort();
	struct reports reports = {
		.sink = {.kinds = ~EVENT_BIT(EVENT_RECORD), .consume = consume},
		.heap_samples = {.kinds = EVENT_BIT(EVENT_SAMPLE), .consume = check_sample},
		.processes = {.trace = trace},
	};
	jit_analysis_init(&reports.jit);
	gc_analysis_init(&reports.gc);
	error_destroy(run(&reports, input));
	if (reports.heap)
		reports.heap->destroy(reports.heap);
	gc_analysis_deinit(&reports.gc);
	jit_analysis_deinit(&reports.jit);
	process_table_deinit(&reports.processes);
	return 0;
}
