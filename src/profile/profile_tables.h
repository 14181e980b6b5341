// Fills those tables of a profile that hold each thing once: its texts, modules and frames.
#ifndef SYMFOLD_PROFILE_PROFILE_TABLES_H
#define SYMFOLD_PROFILE_PROFILE_TABLES_H

#include "base/map.h"
#include "profile/profile.h"

// Set the first two and zero the rest.
struct profile_tables {
	struct profile *profile;
	bool names_only; // frames are kept without their offsets, files and lines
	struct table frame_index, module_index;
	struct buffer clean;
};

void profile_tables_deinit(struct profile_tables *tables);
// Interns a cleaned copy of untrusted text in the profile.
MUST_USE struct symfold_error *profile_tables_text(struct profile_tables *tables, struct bytes text,
						   uint32_t *out);
// Takes `module->tried`. Modules that a user could not tell apart are one.
MUST_USE struct symfold_error *profile_tables_module(struct profile_tables *tables,
						     struct profile_module *module, uint32_t *out);
// Adds the flags that follow from the frame's function and module.
MUST_USE struct symfold_error *profile_tables_frame(struct profile_tables *tables,
						    struct stored_frame frame, uint32_t *out);

#endif
