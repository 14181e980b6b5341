// How a diff or an annotation gets the source files of a profile's frames.
#ifndef SYMFOLD_QUERY_SOURCE_PROVIDER_H
#define SYMFOLD_QUERY_SOURCE_PROVIDER_H

#include "profile/profile.h"

struct source_text;

struct source_provider {
	// Gives the text of a frame's file, or the reason why it is not at hand, which is an answer
	// and not an error. `module` is the frame's index in `profile.modules`, or NO_ID. The
	// answer must outlive whatever asked for it.
	struct symfold_error *(*find)(void *context, const struct profile *profile, uint32_t module,
				      const char *path, const struct source_text **out);
	void *context;
};

#endif
