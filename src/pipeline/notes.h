// What a user should know about a result: what was left out, lost or unnamed,
// and what to do about it.
#ifndef SYMFOLD_PIPELINE_NOTES_H
#define SYMFOLD_PIPELINE_NOTES_H

#include "profile/recording.h"
#include "query/view.h"

NEW_ERROR struct symfold_error *notes_refuse_event(const struct recording *recording,
						   const char *wanted);
// `wanted` is the event that was asked for, or NULL.
MUST_USE struct symfold_error *notes_on_no_samples(const struct recording *recording,
						   const char *wanted);
MUST_USE struct symfold_error *notes_on_other_events(const struct recording *recording,
						     uint32_t chosen);
// Lost samples and cut stacks. `type` may be NO_ID.
void notes_on_recording(const struct recording *recording, uint32_t type);
MUST_USE struct symfold_error *notes_on_missing_names(const struct view *view,
						      struct monitor *monitor);

#endif
