// A model of hyperthreading in which CPUs 2k and 2k+1 are one core. While both
// are busy, or both idle, each gets half of the time; else the busy one gets all.
#ifndef SYMFOLD_ANALYSIS_HYPERTHREADING_H
#define SYMFOLD_ANALYSIS_HYPERTHREADING_H

#include "analysis/schedule.h"

// Set `charge` and `context`, and zero the rest.
struct hyperthreading {
	struct symfold_error *(*charge)(void *context, const struct run_on_cpu *run,
					int64_t share_ns);
	void *context;
	VECTOR(struct shared_core) cores;
};

void hyperthreading_deinit(struct hyperthreading *model);
// The runs of a CPU must come in time order, and `run->cpu` must be known.
MUST_USE struct symfold_error *hyperthreading_add(struct hyperthreading *model,
						  const struct run_on_cpu *run);
// Charges what is left as if its sibling had been idle.
MUST_USE struct symfold_error *hyperthreading_finish(struct hyperthreading *model);

#endif
