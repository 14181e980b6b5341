// What an event is called, and what its samples' weights measure.
#ifndef SYMFOLD_MODEL_EVENT_TYPE_H
#define SYMFOLD_MODEL_EVENT_TYPE_H

#include "base/buffer.h"

enum quantity {
	QUANTITY_COUNT, // of samples or events
	// Times are in nanoseconds, and a sample's time starts at its time stamp.
	QUANTITY_CPU_TIME,
	QUANTITY_WALL_TIME, // on and off the CPU alike
	QUANTITY_OFF_CPU_TIME,
	QUANTITY_OTHER_TIME, // only the event's name says of what
	QUANTITY_BYTES,	     // likewise
	QUANTITY_COUNTER,    // the unit names it
	QUANTITY_UNKNOWN,    // the input does not say, as in folded text
};

struct event_type {
	const char *name;
	// Only a counter needs this. Every other quantity has its own, which trace_add_type()
	// fills in. A type that comes with a unit alone gets the quantity of that unit.
	const char *unit;
	// For headings only, when the unit alone would mislead. Wall time and time off the CPU
	// have a default.
	const char *meaning;
	// It has EVENT_SAMPLEs. The first such type that has any is the default.
	bool sampled;
	enum quantity quantity;
	// Its samples come whenever a CPU works, as those of cycles do and those of faults do not.
	// trace_add_type() sets it for CPU time.
	bool follows_cpu;
	bool counts_instructions;
	// Its samples name the instruction that caused them, and not one that ran soon after.
	bool is_precise;
	// Its samples say whether they were taken in managed code.
	bool tells_managed;
	// Its samples are the JDK's of threads in native code, which may have run or waited.
	bool visits_native_code;
	// Its samples of wall time say whether their thread was idle.
	bool tells_idle;
	// It gives the samples of another type again, with other weights.
	bool repeats_samples;
};

static inline bool quantity_is_time(enum quantity quantity)
{
	return quantity >= QUANTITY_CPU_TIME && quantity <= QUANTITY_OTHER_TIME;
}

// Fills in what follows from the type's quantity, or from its unit.
void event_type_complete(struct event_type *type);
// Whether the weights of two complete types measure the same thing, and so may be added.
bool event_type_adds_to(const struct event_type *a, const struct event_type *b);
// What the weights measure, for messages: "CPU time (cpu-clock)".
void event_type_describe(const struct event_type *type, struct buffer *out);

#endif
