// Takes the batches of the backlog, puts their records in time order, and writes them to the file
// with call chains in place of stacks.
//
// A sample must be unwound after the mappings that it needs, which may be in another CPU's ring,
// and may have arrived just after that ring was emptied. But they were there before the sample
// was taken, so the next pass has them. A record is therefore held until the pass after its own.
#ifndef SYMFOLD_RECORD_TRANSCRIBER_H
#define SYMFOLD_RECORD_TRANSCRIBER_H

#include "record/backlog.h"
#include "record/chains.h"
#include "record/counters.h"
#include "record/file_writer.h"

struct held_record {
	uint64_t time, arrival;
	uint8_t *start;
	struct binary *binary;
};

struct transcriber {
	// Set these and zero the rest.
	const struct counters *counters;
	struct backlog *backlog;
	struct binaries *binaries;
	struct chains *chains;
	struct file_writer *writer;

	uint64_t sample_count, lost_count, throttle_count;

	VECTOR(struct held_record) held;
	struct record_batch *batches[2]; // that those lie in
	uint64_t arrival_count, newest_time;
	struct identity vdso_id;
	// Only if records may come twice: each event's index by its ids, the id whose records are
	// taken for each thread, CPU and event, and how often each tid was given out.
	struct map event_of_id, chosen_ids, lifetime_of_tid;
};

void transcriber_deinit(struct transcriber *transcriber);
// Writes the records of listing.h, which must come first.
MUST_USE struct symfold_error *transcriber_take_listing(struct transcriber *transcriber,
							struct buffer *records);
// Goes on until the backlog is closed and empty.
MUST_USE struct symfold_error *transcriber_run(struct transcriber *transcriber);

#endif
