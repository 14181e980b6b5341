// What a reader learns about a trace as a whole, and the tables that its events
// refer to by id. Only the reader's thread may change it.
#ifndef SYMFOLD_MODEL_TRACE_H
#define SYMFOLD_MODEL_TRACE_H

#include "base/archive.h"
#include "base/hash.h"
#include "base/range_map.h"
#include "base/string_pool.h"
#include "model/event_type.h"
#include "model/labels.h"
#include "model/module.h"

enum architecture {
	ARCHITECTURE_UNKNOWN,
	ARCHITECTURE_X86_64,
	ARCHITECTURE_X86,
	ARCHITECTURE_ARM64,
	ARCHITECTURE_ARM,
	ARCHITECTURE_OTHER,
};

enum spelling {
	SPELLING_STORED,   // to be demangled and shortened
	SPELLING_FINAL,	   // kept, though a module or an annotation may be added
	SPELLING_VERBATIM, // shown exactly as it is
};

// A frame that the trace itself names. Strings are ids in `trace.strings`.
struct named_frame {
	uint32_t function; // 0 if unknown
	uint32_t module;   // or NO_ID
	uint32_t file, line;
	uint64_t offset;
	uint64_t function_start; // of an unnamed function whose bounds are known; otherwise 0
	bool inlined;
	bool in_kernel; // whatever its module
	enum spelling spelling;
};

// What a runtime's own times can be compared with.
struct recorder_clock {
	enum { RECORDER_CLOCK_DEFAULT, RECORDER_CLOCK_MONOTONIC, RECORDER_CLOCK_OTHER } kind;
	// From the CPU's counter to the default clock. The multiplier is 0 if unknown.
	uint64_t tick_multiplier, tick_zero_ns;
	uint8_t tick_shift; // below 64
};

// What a format calls an event that a report needs, and what to do when a trace has none.
struct event_advice {
	const char *name, *advice;
};

struct runtime_advice {
	struct event_advice collections, pauses, allocations, compilations;
};

// Strings are never NULL, and numbers are 0 where unknown.
struct trace {
	const char *name;   // for messages
	const char *path;   // of the file, for finding its neighbours; empty for a pipe
	const char *format; // the reader's name
	struct monitor *monitor;
	// The zip that the trace came in, which may hold symbols; or NULL.
	struct archive *archive;
	// The same for every copy of a trace, however it is wrapped.
	struct hash128 fingerprint;
	// Tells apart traces with one fingerprint. It is 0 until the reader has seen every record,
	// and for formats whose first bytes suffice.
	uint64_t digest;
	int64_t modified_unix_ns; // of the file

	enum architecture architecture;
	// NULL if the format can hold .NET's events, which reports then ask for.
	const struct runtime_advice *advice;
	const char *host, *os_release;
	uint32_t cpu_count;
	int64_t start_unix_ns;
	// The recorder's own clock at time 0 of the events.
	int64_t clock_origin_ns;
	struct recorder_clock clock;
	int64_t duration_ns;

	// Optional: the command of a thread that no event has named.
	void (*name_unnamed_thread)(struct buffer *out, uint32_t tid);
	// Each thread whose pid is unknown is a process of its own, and not part of one unknown.
	bool keeps_unowned_threads_apart;
	// Stacks come whole, as in folded text: no process, and no root to add.
	bool stacks_only;
	// Events have no times; weights do not tell how many samples they stand for.
	bool lacks_times, lacks_counts;
	// Recorded stacks were walked by frame pointers, so they may be cut.
	bool frame_pointer_stacks;
	// Some context switches of its CPUs are known to be missing.
	bool omits_switches;
	// It has EVENT_WAITs, which stand in for its switches as the measure of time off the CPU.
	bool measures_waits;
	// Every wake-up that a recorded thread makes is in it, so any other came from outside.
	bool records_wakers;
	// A thread may have ended without an event that says so.
	bool omits_exits;

	uint64_t events_total, events_lost;
	uint64_t buffers_lost; // by ETW or JFR, which do not know how many events they held
	bool truncated;	       // it ends early
	bool damaged;	       // a part of it was unreadable, or it is truncated

	struct string_pool strings;
	VECTOR(struct event_type) types;
	// A reader may complete a module in place, as when its identity comes late.
	VECTOR(struct module) modules;
	VECTOR(struct named_frame) frames;
	VECTOR(struct range_map) name_tables; // values are ids in `strings`
	struct label_sets labels;	      // their strings are ids in `strings`
	struct table type_table, module_table, frame_table;
	unsigned damage_warnings;
};

MUST_USE struct symfold_error *trace_create(const char *name, struct monitor *monitor,
					    struct trace **out);
void trace_destroy(struct trace *trace);
DEFINE_SCOPED(trace_destroy, struct trace)

// A copy that lives as long as the trace.
MUST_USE struct symfold_error *trace_keep_text(struct trace *trace, struct bytes text,
					       const char **out);
// These copy their argument and its strings, or find the equal one. Types are
// equal by name; modules by kind, form, name, path, identities, inode, pid, zip offset, kind of
// offsets and name table.
MUST_USE struct symfold_error *trace_add_type(struct trace *trace, struct event_type type,
					      uint32_t *out);
MUST_USE struct symfold_error *trace_add_module(struct trace *trace, struct module module,
						uint32_t *out);
MUST_USE struct symfold_error *trace_add_frame(struct trace *trace, struct named_frame frame,
					       uint32_t *out);
// A verbatim frame, such as a type's name.
MUST_USE struct symfold_error *trace_add_marker(struct trace *trace, struct bytes text,
						uint32_t *out);

// One label, for label_sets_intern() on `trace.labels`. `unit` may be empty.
MUST_USE struct symfold_error *trace_text_label(struct trace *trace, struct bytes key,
						struct bytes value, struct label *out);
MUST_USE struct symfold_error *trace_number_label(struct trace *trace, struct bytes key,
						  int64_t value, struct bytes unit,
						  struct label *out);

// The name that the module's table has for an offset, as an id in `strings`; or 0.
uint32_t trace_stored_name(const struct trace *trace, uint32_t module_id, uint64_t offset);

// These mark the trace and warn, with its name in front. Say where and why.
// After the first few, warnings of damage are dropped.
PRINTF_LIKE(2) void trace_report_damage(struct trace *trace, const char *format, ...);
PRINTF_LIKE(2) void trace_report_cut(struct trace *trace, const char *format, ...);

#endif
