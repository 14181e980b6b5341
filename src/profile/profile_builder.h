// Sums what was collected from each trace into one profile.
#ifndef SYMFOLD_PROFILE_PROFILE_BUILDER_H
#define SYMFOLD_PROFILE_PROFILE_BUILDER_H

#include "profile/collector.h"
#include "profile/profile.h"

struct profile_options {
	// No view will show inlined calls, so they need not be kept.
	bool drops_inlines;
	// No view will show offsets, files or lines.
	bool names_only;
	// Keep every sampled event, and not only each trace's chosen ones.
	bool all_events;
	// Weights will not be used, so traces may differ in unit.
	bool counts_only;
	unsigned jobs;
};

struct profile_builder;

MUST_USE struct symfold_error *profile_builder_create(struct profile_options options,
						      struct profile_builder **out);
void profile_builder_destroy(struct profile_builder *builder);
DEFINE_SCOPED(profile_builder_destroy, struct profile_builder)

// Names a finished collector and takes its stacks. Its chosen `types`, of which there
// may be none, are summed into the profile's first events, in that order.
MUST_USE struct symfold_error *profile_builder_add(struct profile_builder *builder,
						   struct collector *collector,
						   const u32_vector *types);
MUST_USE struct symfold_error *profile_builder_finish(struct profile_builder *builder,
						      struct profile **out);

#endif
