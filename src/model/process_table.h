// Process and thread lifetimes. Operating systems reuse their ids, so
// everything else refers to a lifetime by its index here.
#ifndef SYMFOLD_MODEL_PROCESS_TABLE_H
#define SYMFOLD_MODEL_PROCESS_TABLE_H

#include "base/map.h"
#include "model/event.h"
#include "model/selection.h"
#include "model/trace.h"

#define PROCESS_TABLE_KINDS (EVENT_BIT(EVENT_PROCESS) | EVENT_BIT(EVENT_THREAD))

// Names are ids in `trace.strings`, 0 until known, which may be at the very end.
struct process {
	uint32_t pid;
	uint32_t name, command_line;
	uint32_t forked_from; // a process's index, or NO_ID
	int64_t start_ns;     // 0 if it was already running
	int64_t end_ns;	      // INT64_MAX if it never ends
};

struct thread {
	uint32_t tid;
	uint32_t process; // its index
	uint32_t name;
	uint32_t last_process_name; // on Linux, when it ended; else 0
	int64_t start_ns, end_ns;
};

// Set `trace` and zero the rest.
struct process_table {
	struct trace *trace;
	VECTOR(struct process) processes;
	VECTOR(struct thread) threads;
	struct map current_process, current_thread;
};

void process_table_deinit(struct process_table *table);
// Takes events of PROCESS_TABLE_KINDS and ignores the rest.
MUST_USE struct symfold_error *process_table_apply(struct process_table *table,
						   const struct event *event);
// The latest lifetime of that id, which is made if there is none. A lifetime
// outlasts its end, since samples still arrive. For a thread, `pid` may be NO_ID.
MUST_USE struct symfold_error *process_table_process(struct process_table *table, uint32_t pid,
						     uint32_t *out);
MUST_USE struct symfold_error *process_table_thread(struct process_table *table, uint32_t pid,
						    uint32_t tid, uint32_t *out);
// What a thread's process was called while the thread had this name. On Linux an exec
// renames a process, and its earlier samples are another program's.
uint32_t process_table_program_name(const struct process_table *table, uint32_t thread_index,
				    uint32_t thread_name);
// By the ids and by the names known so far.
bool process_table_selects(const struct process_table *table, const struct selection *selection,
			   uint32_t thread);

#endif
