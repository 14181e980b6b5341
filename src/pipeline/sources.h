// The source files of a profile's frames. docs/reference/source-files.md says where they are
// sought.
#ifndef SYMFOLD_PIPELINE_SOURCES_H
#define SYMFOLD_PIPELINE_SOURCES_H

#include "pipeline/pipeline.h"
#include "query/source_provider.h"
#include "symbols/source/source_text.h"

// For this pipeline's profiles. Its answers are remembered, and live as long as the pipeline. It is
// not thread-safe.
struct source_provider pipeline_source_provider(struct pipeline *pipeline);

// Looks for the file of every frame. With the `store_sources` option, they go into the cache.
// Notes tell how many are there, and why others are not.
MUST_USE struct symfold_error *pipeline_fetch_sources(struct pipeline *pipeline,
						      const struct profile *profile,
						      const char *trace_name);

#endif
