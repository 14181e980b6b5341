// The source files of a profile's frames. docs/reference/source-files.md says where they are
// sought.
#ifndef SYMFOLD_PIPELINE_SOURCES_H
#define SYMFOLD_PIPELINE_SOURCES_H

#include "pipeline/pipeline.h"
#include "symbols/source/source_text.h"

// The text of a frame's file, or the reason why it is not at hand, which is an answer and not an
// error. `module` is the frame's index in `profile.modules`, or NO_ID. The profile must be this
// pipeline's. The answer is remembered, and lives as long as the pipeline. Not thread-safe.
MUST_USE struct symfold_error *pipeline_source_text(struct pipeline *pipeline,
						    const struct profile *profile, uint32_t module,
						    const char *file,
						    const struct source_text **out);

// Looks for the file of every frame. With the `store_sources` option, they go into the cache.
// Notes tell how many are there, and why others are not.
MUST_USE struct symfold_error *pipeline_fetch_sources(struct pipeline *pipeline,
						      const struct profile *profile,
						      const char *trace_name);

#endif
