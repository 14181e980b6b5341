// When a module was built, as far as its files on this machine tell. Debug information has no
// date, so this is the time of the file that ran. A copy that symfold, perf or a server's client
// made has the time of the copying, and says nothing.
#ifndef SYMFOLD_SYMBOLS_SOURCE_BUILD_TIME_H
#define SYMFOLD_SYMBOLS_SOURCE_BUILD_TIME_H

#include "symbols/find/context.h"
#include "symbols/index/index.h"

// Times are Unix nanoseconds.
struct build_time {
	int64_t built_ns; // no later than this; 0 if it is not known
	// When the binary came to this disk. It is later if it was unpacked with its times.
	int64_t arrived_ns;
	bool is_outside_sysroots;
};

// `recorded_ns` is when the module was seen to run, or 0.
MUST_USE struct symfold_error *build_time_find(const struct search_context *context,
					       const struct index_info *info,
					       const char *module_path, int64_t recorded_ns,
					       struct build_time *out);
// A copy, as `make install` makes one, looks newer than an edit that came before the copying. So if
// the directory in which the compiler ran still has the module under the same name, this takes its
// times too.
MUST_USE struct symfold_error *build_time_consult_original(const struct index_info *info,
							   const char *module_path,
							   struct bytes build_directory,
							   struct build_time *times);

#endif
