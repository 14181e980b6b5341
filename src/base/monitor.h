// How long work talks to whoever started it: messages, progress and cancelling.
// Library code never prints. A NULL monitor ignores everything. Call the
// reporting functions only on the thread that started the work.
#ifndef SYMFOLD_BASE_MONITOR_H
#define SYMFOLD_BASE_MONITOR_H

#include <stdatomic.h>

#include "base/error.h"

enum message_level {
	MESSAGE_NOTE,	 // advice; the result is sound
	MESSAGE_WARNING, // the result lacks something
};

struct monitor {
	// `text` is one line of clean UTF-8.
	void (*message)(void *context, enum message_level level, const char *text);
	// `total` is 0 when unknown.
	void (*progress)(void *context, const char *stage, uint64_t done, uint64_t total);
	void *context;
	// May be set from any thread or from a signal handler.
	atomic_bool cancelled;
};

PRINTF_LIKE(2) void monitor_note(struct monitor *monitor, const char *format, ...);
PRINTF_LIKE(2) void monitor_warn(struct monitor *monitor, const char *format, ...);
// Reports progress, then does what monitor_check() does.
MUST_USE struct symfold_error *monitor_progress(struct monitor *monitor, const char *stage,
						uint64_t done, uint64_t total);

// ERROR_CANCELLED once the work should stop. Safe on any thread.
MUST_USE static inline struct symfold_error *monitor_check(const struct monitor *monitor)
{
	if (UNLIKELY(monitor && atomic_load_explicit(&monitor->cancelled, memory_order_relaxed)))
		return error_create(ERROR_CANCELLED, "cancelled");
	return NULL;
}

#endif
