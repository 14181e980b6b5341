// Turns the kernel's records, which it is given in time order, into events.
#ifndef SYMFOLD_READ_PERF_DECODER_H
#define SYMFOLD_READ_PERF_DECODER_H

#include "read/field_list.h"
#include "read/perf/event_name.h"
#include "read/perf/header.h"
#include "read/perf/moved_code.h"
#include "read/perf/stack.h"
#include "read/perf/switches.h"

// Set the first three and zero the rest.
struct perf_decoder {
	struct trace *trace;
	struct perf_header *header;
	struct event_sink *sink;

	struct perf_event_names names;
	struct perf_stacks stacks;
	struct perf_moved_code moved_code;
	struct perf_switches switches;
	struct field_list fields;
	struct map counter_values;			  // each one's last reading
	uint32_t record_types_plus_one[PERF_HEADER_ATTR]; // ids in `trace.types`
	uint64_t lost_records, lost_samples, lost_in_summary;
	bool saw_sample, maps_timed_out;
};

void perf_decoder_deinit(struct perf_decoder *decoder);
// Sees each record in file order, before it is sorted.
MUST_USE struct symfold_error *perf_decoder_preview(struct perf_decoder *decoder,
						    struct perf_record record);
// False if the record needs one that lies further on in the file.
bool perf_decoder_is_ready(const struct perf_decoder *decoder, const struct perf_record *record);
MUST_USE struct symfold_error *perf_decoder_take(struct perf_decoder *decoder,
						 const struct perf_record *record);
MUST_USE struct symfold_error *perf_decoder_finish(struct perf_decoder *decoder);

#endif
