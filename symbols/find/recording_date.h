// When a recording was made, by the clock that dates this machine's files.
//
// A trace's own file tells little, because a copy has the date of the copying and a pipe
// has none. So there are three witnesses, in this order:
//
// 1. The trace may state its start, as `perf record -k` does.
// 2. The samples' clock counts from the boot. If the trace is from this boot, reading that
//    clock again tells how long ago they were taken. It stands still while the machine is
//    suspended and drifts a little, so the answer is an interval.
// 3. The file that the recorder itself wrote was created before the first sample and last
//    written after the final one. A copy is written in less time than the recording took.
#ifndef SYMFOLD_SYMBOLS_FIND_RECORDING_DATE_H
#define SYMFOLD_SYMBOLS_FIND_RECORDING_DATE_H

#include <pthread.h>
#include <sys/stat.h>
#include <time.h>

#include "model/trace.h"

// The kernel dates files by a clock that lags by up to a tick.
#define TICK_NS INT64_C(20000000)

// What is slow to learn about this boot, and so is learnt once. Start with a zeroed one.
struct this_boot {
	pthread_mutex_t lock; // held to learn; what is known never changes
	bool knows_perf_clock, knows_kernel_text;
	int64_t perf_clock_lead_ns;	      // over CLOCK_MONOTONIC
	uint64_t text_address, stext_address; // 0 if hidden
};

enum date_order {
	DATE_UNKNOWN, // the recording has no date, or the two are too close to tell apart
	DATE_BEFORE,
	DATE_AFTER,
};

// A file's date as Unix nanoseconds.
int64_t date_of(struct timespec time);
int64_t date_of_statx(struct statx_timestamp time);
bool trace_is_from_this_host(const struct trace *trace);
// Whether the host, the kernel's release and address, and the clocks all agree with that.
bool trace_is_from_this_boot(struct this_boot *boot, const struct trace *trace);
// Where the date `unix_ns` lies relative to the moment `time_ns` of the trace's events.
enum date_order recording_date_order(struct this_boot *boot, const struct trace *trace,
				     int64_t unix_ns, int64_t time_ns);
// Whether the recorder may still have been at work on that date. perf reads the build ids
// of files after its last event.
bool recorder_may_have_run_until(struct this_boot *boot, const struct trace *trace,
				 int64_t unix_ns);

#endif
