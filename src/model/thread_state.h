// The label by which samples of wall time tell running from waiting.
#ifndef SYMFOLD_MODEL_THREAD_STATE_H
#define SYMFOLD_MODEL_THREAD_STATE_H

#include "model/trace.h"

#define THREAD_STATE_LABEL "state"

// A thread waits whenever it is off the CPU, whether it is blocked or only lacks a CPU.
enum thread_state { THREAD_STATE_UNKNOWN, THREAD_RUNNING, THREAD_WAITING, THREAD_STATE_COUNT };

// The label's value. An unknown state has no label.
static inline const char *thread_state_name(enum thread_state state)
{
	return state == THREAD_RUNNING ? "running" : state == THREAD_WAITING ? "waiting" : "";
}

// The set in `trace.labels` that says this state and no more.
MUST_USE static inline struct symfold_error *
thread_state_labels(struct trace *trace, enum thread_state state, uint32_t *out)
{
	struct label label;
	TRY(trace_text_label(trace, BYTES_LITERAL(THREAD_STATE_LABEL),
			     bytes_of_string(thread_state_name(state)), &label));
	return label_sets_intern(&trace->labels, &label, state != THREAD_STATE_UNKNOWN, out);
}

#endif
