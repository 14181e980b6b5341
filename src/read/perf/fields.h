// Records as names and text, for listing events.
#ifndef SYMFOLD_READ_PERF_FIELDS_H
#define SYMFOLD_READ_PERF_FIELDS_H

#include "read/field_list.h"
#include "read/perf/record.h"
#include "read/perf/tracepoint.h"

// perf's own name for a type of kernel record; NULL if it is newer than we are.
const char *perf_record_name(uint32_t type);
// The record's trailer must have been cut off.
void perf_list_record_fields(struct field_list *list, struct perf_record record);
// `tracepoint` may be NULL.
void perf_list_sample_fields(struct field_list *list, const struct perf_sample *sample,
			     const struct perf_tracepoint *tracepoint);

#endif
