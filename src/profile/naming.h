// Names a recording's stacks. Only modules that its rows pass through get
// symbols, and each distinct location is named once.
#ifndef SYMFOLD_PROFILE_NAMING_H
#define SYMFOLD_PROFILE_NAMING_H

#include "profile/frame_names.h"
#include "profile/recording.h"

// Afterwards `recording->stacks` holds the profile's frame ids instead of
// locations. A stack that no row uses becomes empty.
MUST_USE struct symfold_error *naming_run(struct recording *recording, struct frame_names *names);

#endif
