// Payloads of the operating system's scheduling and memory events.
#ifndef SYMFOLD_MODEL_SCHEDULE_EVENT_H
#define SYMFOLD_MODEL_SCHEDULE_EVENT_H

#include "base/bytes.h"

// One side is NO_ID when the recorder did not see it, and tid 0 is idle. A reader
// gives each switch once, even if it was recorded in two ways.
struct switch_event {
	uint32_t old_tid, new_tid;
	uint32_t old_pid, new_pid; // NO_ID if only the thread table knows
	const char *reason;	   // why the old thread left; lives as long as the trace
	bool still_runnable;
	// The old thread has exited, or the trace would not say if it had.
	bool may_have_exited;
	// If not 0, the old thread returns after so long, and no other event tells of that.
	int64_t away_ns;
	// Every thread of the CPUs is recorded, and not only those of chosen processes.
	// A reader may learn that only after the first switches.
	bool sees_every_thread;
	// The event's stack is the new thread's (ETW), and not the old one's (Linux).
	bool stack_is_new_threads;
};

// What ended a wait.
enum waker {
	WAKER_UNKNOWN,
	WAKER_THREAD,
	// A timer or a device did, so the thread that was on the CPU had no part in it.
	WAKER_INTERRUPT,
	// It was recorded in an interrupt, which a thread on another CPU may have sent.
	WAKER_INTERRUPT_OR_OTHER_CPU,
};

// Time off the CPU that the recorder measured itself, from the event's time on.
struct wait_event {
	uint64_t length_ns;
	bool is_total; // of all the thread's waits at this stack, so its time means nothing
	enum waker waker;
	uint32_t waker_name; // of a WAKER_THREAD; an id in `trace.strings`
};

// With WAKER_THREAD, the event's thread and stack are the waker's.
struct wakeup_event {
	uint32_t woken_tid;
	enum waker waker;
};

enum memory_change {
	MEMORY_RESERVE = 1 << 0,
	MEMORY_COMMIT = 1 << 1,
	MEMORY_DECOMMIT = 1 << 2,
	MEMORY_RELEASE = 1 << 3,
};

struct memory_event {
	uint64_t start, size;
	uint32_t owner_pid; // whose memory changed, which need not be the caller
	unsigned changes;
};

#endif
