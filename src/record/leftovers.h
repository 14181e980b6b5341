// The files that runtimes write only because runtimes.h asked them to. Once the names are in the
// cache, those are removed: V8's log from the working folder, and .NET's large jitdump from /tmp.
// A perf map that a sample needs stays, because perf and samply look for it there, but is made
// private.
#ifndef SYMFOLD_RECORD_LEFTOVERS_H
#define SYMFOLD_RECORD_LEFTOVERS_H

#include "base/string_pool.h"
#include "read/perf/record.h"

// Set the date and zero the rest.
struct leftovers {
	int64_t began_unix_ns;
	struct map pids;	    // of the processes that made code
	struct string_pool folders; // that those worked in
};

void leftovers_deinit(struct leftovers *leftovers);
MUST_USE struct symfold_error *leftovers_see_mapping(struct leftovers *leftovers,
						     const struct perf_map *map);
// `sampled_pids` has the processes whose generated code is on some stack. Their jitdumps are
// removed only if `names_are_kept`. The files of a process that still runs stay.
void leftovers_remove(const struct leftovers *leftovers, const struct map *sampled_pids,
		      bool names_are_kept);

#endif
