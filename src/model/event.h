// The event: what every reader turns its bytes into. Nothing after src/read
// asks which format a trace had.
//
// Events arrive in time order, each with its whole stack. What an event points
// to is valid only during the call that delivers it, unless the reader has lent it.
#ifndef SYMFOLD_MODEL_EVENT_H
#define SYMFOLD_MODEL_EVENT_H

#include "base/error.h"
#include "model/runtime_event.h"
#include "model/saved_context.h"
#include "model/schedule_event.h"

enum event_kind {
	EVENT_PROCESS,
	EVENT_THREAD,
	EVENT_IMAGE,
	EVENT_METHOD,
	EVENT_IL_MAP,
	EVENT_SAMPLE,
	EVENT_SWITCH,
	EVENT_WAKEUP,
	// Has only the stack at which its thread is leaving the CPU, where the switch has none.
	EVENT_WAIT_STACK,
	EVENT_WAIT,
	EVENT_MEMORY,
	EVENT_COMPILE,
	EVENT_ASSEMBLY,
	EVENT_MANAGED_MODULE, // has no addresses; `assembly.name` is its file's path
	EVENT_GC,
	EVENT_ALLOCATION,
	EVENT_HEAP,
	// One for each record that `events_total` counts, with its type, thread and
	// stack, in addition to any events of the kinds above that it gives.
	EVENT_RECORD,
};

#define EVENT_BIT(kind) (UINT32_C(1) << (kind))

// For processes, threads, images and methods.
enum event_action {
	ACTION_START,
	// An end or a rundown also says that its subject was there before. So it
	// names earlier addresses that nothing covered, and need have no start.
	ACTION_END,
	ACTION_RUNDOWN,
	ACTION_RENAME, // processes and threads
};

struct process_event {
	struct bytes name, command_line; // empty: unchanged or unknown
	uint32_t parent_pid;		 // or NO_ID
	bool forked;			 // it starts with a copy of the parent's images
};

// Without a name, a new thread takes its parent's.
struct thread_event {
	struct bytes name;
	uint32_t parent_tid; // or NO_ID
	// The name says what the thread runs from now on. Its stacks get that as their root, and
	// a main thread's names its process.
	bool is_command;
};

struct image_event {
	uint64_t start, size;
	uint64_t offset; // into the module, of `start`
	uint32_t module;
};

struct sample_event {
	uint64_t weight;
	uint64_t count;		     // of the samples that it sums, as in pprof; 0 is one
	uint16_t weight_thousandths; // folded text has fractions
	bool idle;		     // dropped unless asked for
	bool unmanaged;		     // a .NET thread was waiting or in native code
	bool is_total; // it sums weight from all over the trace, so its time means nothing
	// One more frame below the leaf, such as an allocated type: an id in
	// `trace.frames` plus one, or 0.
	uint32_t leaf_plus_one;
	uint32_t labels; // a set in `trace.labels`; 0 is none
};

struct event_field {
	struct bytes name, value; // UTF-8 text
	enum { FIELD_TEXT, FIELD_NUMBER, FIELD_ADDRESS } form;
};

struct record_event {
	// Only if the sink wants fields.
	const struct event_field *fields;
	size_t field_count;
	uint32_t labels; // those of the sample that it is; else 0
};

// The leaf of weight that is known, but whose stack was not recorded.
#define NO_STACK_FRAME_NAME "[no stack]"
// The root of a stack whose outer frames are missing.
#define TRUNCATED_FRAME_NAME "[truncated]"

// Which addresses of a stack are return addresses, although the method is looked up at the address
// itself. The .NET runtime ends no method with a call, so only the line needs the byte before.
enum managed_returns { MANAGED_RETURNS_NONE, MANAGED_RETURNS_ABOVE_LEAF, MANAGED_RETURNS_ALL };

// Leaf first. A sample that has no stack has its own address as its one frame.
struct event_stack {
	// One of these is set if `depth` is not 0.
	const uint64_t *addresses;
	const uint32_t *named_frames; // ids in `trace.frames`
	uint32_t depth;
	uint32_t kernel_depth; // so many of the first addresses are the kernel's
	// In that half, every address but the first is a return address, to be looked up minus one.
	bool kernel_returns, user_returns;
	uint8_t managed_returns; // an enum managed_returns
	// If the recorder unwound the user half: how that ended, as an enum truncation plus one.
	uint8_t truncation_plus_one;
	// Optional: within a trace, stacks with the same non-zero key are the same.
	uint64_t key;
	// If set, the user half is yet to be unwound from this.
	const struct saved_context *context;
};

struct event {
	enum event_kind kind;
	enum event_action action;
	uint32_t type;	 // id in `trace.types`, for samples and records
	int64_t time_ns; // from the trace's start
	// NO_ID where unknown. With `in_kernel`, an image or method is every process's.
	uint32_t pid, tid, cpu;
	bool in_kernel;
	struct event_stack stack;
	union {
		struct process_event process;
		struct thread_event thread;
		struct image_event image;
		struct method_event method;
		struct il_map_event il_map;
		struct sample_event sample;
		struct switch_event context_switch;
		struct wakeup_event wakeup;
		struct wait_event wait;
		struct memory_event memory;
		struct compile_event compile;
		struct assembly_event assembly;
		struct gc_event gc;
		struct allocation_event allocation;
		struct heap_event heap;
		struct record_event record;
	};
};

// Where events go. A reader skips the kinds that are not wanted, undecoded.
struct event_sink {
	uint32_t kinds; // EVENT_BITs
	bool wants_fields;
	// An error ends the reading and is passed up unchanged.
	struct symfold_error *(*consume)(struct event_sink *sink, const struct event *event);
	bool ignores_stacks; // a reader may then leave them out
	// Optional: the same for the samples and records of one type. The answer may change.
	bool (*ignores_stacks_of)(const struct event_sink *sink, uint32_t type);
	// Samples that differ only in time and CPU may come as one, out of time order
	// but before the next event that places code or threads.
	bool takes_sums;
	// A reader may set this to memory that it lends: what events point to within it stays valid
	// until the reader calls `settle`. That saves a copy for work that is put off.
	struct bytes lent;
	// Optional: finishes such work. Even if that fails, nothing lent is in use afterwards.
	struct symfold_error *(*settle)(struct event_sink *sink);
};

static inline bool event_sink_was_lent(const struct event_sink *sink, const void *data)
{
	return (uintptr_t)data - (uintptr_t)sink->lent.data < sink->lent.size;
}

MUST_USE static inline struct symfold_error *event_sink_settle(struct event_sink *sink)
{
	return sink->settle ? sink->settle(sink) : NULL;
}

static inline bool event_sink_wants(const struct event_sink *sink, enum event_kind kind)
{
	return sink->kinds & EVENT_BIT(kind);
}

static inline bool event_sink_needs_stacks(const struct event_sink *sink, uint32_t type)
{
	return !sink->ignores_stacks &&
	       !(sink->ignores_stacks_of && sink->ignores_stacks_of(sink, type));
}

MUST_USE static inline struct symfold_error *event_emit(struct event_sink *sink,
							const struct event *event)
{
	return event_sink_wants(sink, event->kind) ? sink->consume(sink, event) : NULL;
}

// For formats in which each record is a sample.
MUST_USE static inline struct symfold_error *event_emit_sample(struct event_sink *sink,
							       struct event *event,
							       struct sample_event sample,
							       struct record_event record)
{
	event->kind = EVENT_RECORD;
	event->record = record;
	event->record.labels = sample.labels;
	TRY(event_emit(sink, event));
	event->kind = EVENT_SAMPLE;
	event->sample = sample;
	return event_emit(sink, event);
}

// The struct that embeds `sink` as `member`.
#define SINK_OWNER(sink, type, member) ((type *)((char *)(sink)-offsetof(type, member)))

#endif
