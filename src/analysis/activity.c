#include "analysis/activity.h"

static struct symfold_error *add_span(struct activity *activity, struct activity_span span,
				      struct bytes text)
{
	TRY(string_pool_intern(&activity->names, text, &span.text));
	return vector_push(&activity->spans, span);
}

static struct symfold_error *follow_compiler(struct activity *activity, const struct event *event,
					     uint32_t thread, struct activity_span span)
{
	const struct compilation *ended;
	TRY(compile_log_add(&activity->compilations, &activity->analysis, event, thread, true,
			    &ended));
	if (!ended || !(ended->timed || ended->jitted))
		return NULL;
	span.kind = ACTIVITY_COMPILATION;
	span.start_ns = ended->start_ns;
	span.tid = event->tid;
	span.tier = ended->tier;
	return add_span(activity, span,
			ended->name ? string_pool_bytes(&activity->compilations.names, ended->name)
				    : event->compile.name);
}

static struct symfold_error *follow_collection(struct activity *activity, const struct gc_event *gc,
					       struct activity_span span)
{
	uint64_t key = map_key(span.process, gc->number);
	uint32_t open = map_find_id(&activity->span_of_collection, key);
	if (gc->step == GC_ENDED && open != NO_ID) {
		struct activity_span *ended = &activity->spans.items[open];
		ended->end_ns = MAX_OF(span.end_ns, ended->start_ns);
		map_remove(&activity->span_of_collection, key);
	}
	// .NET Framework 4.5.2 logs each start twice.
	if (gc->step != GC_STARTED || open != NO_ID)
		return NULL;
	span.kind = ACTIVITY_COLLECTION;
	span.generation = gc->generation;
	span.is_background = gc->background;
	TRY(map_set(&activity->span_of_collection, key, activity->spans.count));
	return add_span(activity, span, bytes_of_string(gc->reason));
}

static struct symfold_error *follow_pause(struct activity *activity, const struct event *event,
					  struct activity_span span)
{
	struct gc_analysis *gc = &activity->gc;
	TRY(event_emit(&gc->analysis.sink, event));
	if (!gc->pauses.count)
		return NULL;
	const struct gc_pause *pause = &gc->pauses.items[--gc->pauses.count];
	span.kind = ACTIVITY_PAUSE;
	span.start_ns = pause->start_ns;
	span.end_ns = pause->start_ns + pause->duration_ns;
	span.generation = pause->generation;
	return add_span(activity, span, bytes_of_string(pause->reason));
}

// Once an event has answered the question, the reader need not decode the rest of its kind.
static void note_scheduling(struct activity *activity, const struct event *event)
{
	bool names_waker = event->kind == EVENT_WAKEUP ||
			   (event->kind == EVENT_WAIT && event->wait.waker != WAKER_UNKNOWN);
	activity->has_waits |= event->kind != EVENT_WAKEUP;
	activity->has_wakers |= names_waker;
	if (event->kind == EVENT_WAIT && !names_waker)
		return;
	activity->analysis.sink.kinds &= ~EVENT_BIT(event->kind);
	replay_review_listeners(activity->analysis.replay);
}

static struct symfold_error *consume(struct event_sink *sink, const struct event *event)
{
	struct activity *activity = SINK_OWNER(sink, struct activity, analysis.sink);
	if (event->kind != EVENT_GC && event->kind != EVENT_COMPILE) {
		note_scheduling(activity, event);
		return NULL;
	}
	struct process_table *table = activity->analysis.processes;
	uint32_t thread;
	TRY(process_table_thread(table, event->pid, event->tid, &thread));
	struct activity_span span = {
		.start_ns = event->time_ns,
		.end_ns = event->time_ns,
		.process = activity->first_process + table->threads.items[thread].process,
		.tid = NO_ID,
		.generation = NO_ID,
	};
	if (event->kind == EVENT_COMPILE)
		return follow_compiler(activity, event, thread, span);
	TRY(follow_collection(activity, &event->gc, span));
	return follow_pause(activity, event, span);
}

static struct symfold_error *begin(struct analysis *analysis)
{
	static const struct selection everything;
	struct analysis *gc = &SINK_OWNER(analysis, struct activity, analysis)->gc.analysis;
	gc->trace = analysis->trace;
	gc->processes = analysis->processes;
	gc->selection = &everything;
	return NULL;
}

static struct symfold_error *end(struct analysis *analysis)
{
	struct activity *activity = SINK_OWNER(analysis, struct activity, analysis);
	activity->first_process += (uint32_t)analysis->processes->processes.count;
	VECTOR_FOR_EACH(type, &analysis->trace->types)
		activity->has_waits |= type->quantity == QUANTITY_WALL_TIME && type->tells_managed;
	compile_log_deinit(&activity->compilations);
	activity->compilations = (struct compile_log){0};
	return activity->gc.analysis.end(&activity->gc.analysis);
}

void activity_init(struct activity *activity, uint32_t more_kinds)
{
	*activity = (struct activity){.analysis = {.begin = begin, .end = end}};
	activity->analysis.sink = (struct event_sink){
		.kinds = EVENT_BIT(EVENT_GC) | more_kinds,
		.consume = consume,
		.ignores_stacks = true,
	};
	gc_analysis_init(&activity->gc);
}

void activity_deinit(struct activity *activity)
{
	vector_deinit(&activity->spans);
	string_pool_deinit(&activity->names);
	gc_analysis_deinit(&activity->gc);
	compile_log_deinit(&activity->compilations);
	map_deinit(&activity->span_of_collection);
}
