// Sums recordings into one profile.
#ifndef SYMFOLD_PROFILE_PROFILE_BUILDER_H
#define SYMFOLD_PROFILE_PROFILE_BUILDER_H

#include "profile/frame_names.h"
#include "profile/recording.h"

struct profile_options {
	struct naming_options naming;
	// Keep every sampled event, and not only each recording's chosen one.
	bool all_events;
	// Weights will not be used, so traces may differ in unit.
	bool counts_only;
};

struct profile_builder;

MUST_USE struct symfold_error *profile_builder_create(struct profile_options options,
						      struct profile_builder **out);
void profile_builder_destroy(struct profile_builder *builder);
DEFINE_SCOPED(profile_builder_destroy, struct profile_builder)

// Names a finished recording and takes its stacks. Its event `type`, which may be
// NO_ID, is summed into the profile's first event.
MUST_USE struct symfold_error *profile_builder_add(struct profile_builder *builder,
						   struct recording *recording, uint32_t type);
MUST_USE struct symfold_error *profile_builder_finish(struct profile_builder *builder,
						      struct profile **out);

#endif
