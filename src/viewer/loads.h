// The profiles of one set of traces. One load holds every recorded event. A
// derived event needs its own, which is made when it is first asked for. All loads are of
// the same bytes: a trace that has changed is not read again.
#ifndef SYMFOLD_VIEWER_LOADS_H
#define SYMFOLD_VIEWER_LOADS_H

#include "analysis/activity.h"
#include "analysis/derived.h"
#include "viewer/messages.h"
#include "viewer/request.h"

struct load {
	struct profile *profile;
	struct spelt_frames spelling; // under the naming options of the command line
	struct messages messages;
	struct activity activity;
	const struct derived_event *derived; // or NULL
	bool has_default_event;		     // as its first
	struct selection range;		     // only its times, if the derived event depends on them
};

// Set `pipeline` and `paths`, and zero the rest.
struct loads {
	struct pipeline *pipeline;
	trace_paths paths; // borrowed
	VECTOR(struct load *) list;
	VECTOR(uint64_t) stamps; // of each path, from before the first load
	bool has_loaded;
};

struct loaded_event {
	const struct load *load;
	uint32_t event;
};

void loads_deinit(struct loads *loads);
// Whether loads_get() would answer without reading. If it reads, it may free an earlier load.
bool loads_have(const struct loads *loads, const struct request *request);
MUST_USE struct symfold_error *loads_get(struct loads *loads, const struct request *request,
					 struct loaded_event *out);
// False if some trace is a pipe, which cannot be read again.
bool loads_can_reread(const struct loads *loads);

#endif
