// Names a collector's stacks. Only modules that its rows pass through get
// symbols, and each distinct location is named once.
#ifndef SYMFOLD_PROFILE_NAMING_H
#define SYMFOLD_PROFILE_NAMING_H

#include "profile/collector.h"
#include "profile/profile_tables.h"

// Afterwards `collector->summed` holds the profile's frame ids instead of
// locations. A stack that no row uses becomes empty.
MUST_USE struct symfold_error *naming_run(struct collector *collector,
					  struct profile_tables *tables, bool drops_inlines,
					  unsigned jobs);

#endif
