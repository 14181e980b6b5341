// Whether a sample of wall time is of a thread that ran or of one that waited.
#ifndef SYMFOLD_PROFILE_THREAD_STATE_H
#define SYMFOLD_PROFILE_THREAD_STATE_H

#include "model/thread_state.h"
#include "profile/profile.h"

static inline enum thread_state profile_origin_state(const struct profile *profile, uint32_t origin)
{
	struct label_set set =
		label_sets_get(&profile->labels, profile->origins.items[origin].labels);
	for (size_t i = 0; i < set.count; i++) {
		if (strcmp(profile_text(profile, set.items[i].key), THREAD_STATE_LABEL))
			continue;
		const char *value = profile_text(profile, set.items[i].value);
		if (!strcmp(value, thread_state_name(THREAD_RUNNING)))
			return THREAD_RUNNING;
		if (!strcmp(value, thread_state_name(THREAD_WAITING)))
			return THREAD_WAITING;
	}
	return THREAD_STATE_UNKNOWN;
}

#endif
