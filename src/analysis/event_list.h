// Picks events for a listing, and hands each on as it is read.
#ifndef SYMFOLD_ANALYSIS_EVENT_LIST_H
#define SYMFOLD_ANALYSIS_EVENT_LIST_H

#include "analysis/analysis.h"
#include "analysis/coverage.h"

// The type that stands for module loads in any format.
#define EVENT_LIST_IMAGES "images"

// A zeroed query lists every record. Within a list any item may match.
struct event_query {
	VECTOR(const char *) types; // parts of names, whatever their case
	VECTOR(const char *) texts; // parts of fields' values, likewise
	bool has_address;
	uint64_t first_address, last_address;
	unsigned limit; // 0 is none
};

struct listed_event {
	const struct event *event; // an EVENT_RECORD, EVENT_IMAGE or EVENT_MANAGED_MODULE
	uint32_t trace;
	const char *process;	     // empty if unknown
	const char *type;	     // of a record
	const struct module *module; // of an image
};

enum type_verdict { TYPE_UNJUDGED, TYPE_WANTED, TYPE_UNWANTED };

struct event_list {
	struct analysis analysis;
	const struct event_query *query;
	struct symfold_error *(*take)(void *context, const struct listed_event *listed);
	void *context;

	struct coverage coverage;
	uint64_t count;
	bool was_cut;
	bool trace_has_images;
	// For each of the query's types: whether any trace has such an event.
	VECTOR(bool) type_found;
	VECTOR(enum type_verdict) verdicts; // by the trace's type
};

bool event_query_wants_images(const struct event_query *query);
// Set `query`, `take` and `context`, and zero the rest.
MUST_USE struct symfold_error *event_list_init(struct event_list *list);
void event_list_deinit(struct event_list *list);

#endif
