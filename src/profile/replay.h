// The one way from a trace's events to whatever counts them.
//
// A replay keeps what the events have said so far: the processes and threads, the code that
// each one has mapped, and the code that JITs have made. It passes each event on to its
// listeners once that state is up to date. Views, reports and the library are all listeners,
// and all ask replay_count() whether a sample counts and for how much, so they cannot disagree.
#ifndef SYMFOLD_PROFILE_REPLAY_H
#define SYMFOLD_PROFILE_REPLAY_H

#include "profile/il_maps.h"
#include "profile/jit_code.h"
#include "profile/rewritten_files.h"
#include "profile/unwinding.h"

struct replay_options {
	const struct selection *selection;
	bool keep_idle, managed_only;
	// Those of LOCATIONS_KINDS that are to be tracked.
	uint32_t code_kinds;
	// Only the kind of code matters to the listeners, and names are most of a .NET rundown.
	bool drops_method_names;
	// Keep the maps that give .NET code its source lines.
	bool keeps_il_maps;
	// Keep what leads to machine code, for a listing of instructions.
	bool keeps_code;
	// For unwinding and JIT code. Without one, there is neither.
	struct symbolizer *symbolizer;
};

// Whose a sample is: a thread, under the names that it had at the time, with a set of labels.
struct origin {
	uint32_t thread;
	// Ids in `trace.strings`. A process that had no name yet has 0, and will go by its first.
	uint32_t command, process_name;
	uint32_t labels;
	bool is_refused; // by the selection
};

// What the process table last said of a pid and tid. It holds until any lifetime starts.
struct recent_thread {
	uint32_t pid, tid, thread;
	size_t lifetimes_plus_one;
};

struct replay {
	struct event_sink sink; // give the trace's events to this
	struct replay_options options;
	struct trace *trace;
	struct process_table processes;
	struct locations locations;
	struct jit_code jit;
	struct il_maps il_maps;
	struct unwinding unwinding;
	VECTOR(struct origin) origins;
	// If set, it puts off work that reads the locations, and is settled before any code
	// changes.
	struct event_sink *lagging;

	// Private.
	VECTOR(struct event_sink *) listeners;
	struct rewritten_files rewritten_files;
	struct table origin_index;
	u32_vector last_origin_plus_one;	  // by thread
	struct recent_thread recent_threads[256]; // by tid
};

MUST_USE struct symfold_error *replay_create(struct trace *trace, struct replay_options options,
					     struct replay **out);
void replay_destroy(struct replay *replay);
DEFINE_SCOPED(replay_destroy, struct replay)

// The listener is borrowed.
MUST_USE struct symfold_error *replay_add_listener(struct replay *replay,
						   struct event_sink *listener);
// Call this when a listener has changed what it wants.
void replay_review_listeners(struct replay *replay);
// While symbols are withheld, a trace that needs some to be read, for unwinding or from a jitdump,
// fails with ERROR_CANCELLED. The replay may then run beside others that share its symbolizer.
void replay_withhold_symbols(struct replay *replay, bool withholds);
// After the last event: gives pending locations the code that was described late.
MUST_USE struct symfold_error *replay_finish(struct replay *replay);

// What the options leave of a sample.
struct counted_sample {
	bool is_kept; // else the rest is not set
	uint32_t origin, thread;
	// Time that runs into the chosen range from a sample before it has a weight, but no count.
	uint64_t weight, count;
};

// Idle samples are not even said to exist, unless the options ask for them.
static inline bool replay_hides(const struct replay *replay, const struct sample_event *sample)
{
	return sample->idle && !replay->options.keep_idle;
}

// The rule for which sample counts. `event` gives the type, time and thread. Unless the table's
// names were foreseen, a process that has no name yet passes; see replay_keeps_origin().
MUST_USE struct symfold_error *replay_count(struct replay *replay, const struct event *event,
					    const struct sample_event *sample,
					    struct counted_sample *out);
// The same for a sample that is not idle or unmanaged, and whose thread's lifetime is known.
MUST_USE struct symfold_error *replay_count_on_thread(struct replay *replay, uint32_t thread,
						      const struct event *event,
						      const struct sample_event *sample,
						      struct counted_sample *out);
// The rule's last word on an origin, once all names are known.
bool replay_keeps_origin(const struct replay *replay, uint32_t origin);

// Call this before the addresses of a process at some time become locations or are unwound.
MUST_USE struct symfold_error *replay_catch_up(struct replay *replay, uint32_t process,
					       int64_t time_ns);

static inline bool replay_lags(const struct replay *replay, uint32_t process, int64_t time_ns)
{
	return locations_lack_spaces(&replay->locations) ||
	       jit_code_is_due(&replay->jit, process, time_ns);
}

#endif
