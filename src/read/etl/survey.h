// The first pass over a session. ETW says much only after the events that it
// concerns: stacks, their keys, identities, manifests, and who owns a thread.
#ifndef SYMFOLD_READ_ETL_SURVEY_H
#define SYMFOLD_READ_ETL_SURVEY_H

#include "read/etl/catalog.h"
#include "read/etl/images.h"
#include "read/etl/samplers.h"
#include "read/etl/stacks.h"
#include "read/etl/switches.h"
#include "read/etl/tasks.h"

struct etl_survey {
	struct etl_session *session;
	struct event_sink *sink;
	struct etl_stacks stacks;
	struct etl_images images;
	struct etl_tasks tasks;
	struct etl_samplers samplers;
	struct etl_catalog catalog;
	struct etl_batches batches;
};

void etl_survey_deinit(struct etl_survey *survey);
// Learns what `sink` will need, and completes the trace's totals. `out` must be
// zeroed, and needs etl_survey_deinit() even on failure.
MUST_USE struct symfold_error *etl_survey_run(struct etl_session *session, struct event_sink *sink,
					      struct etl_survey *out);

#endif
