// Follows the recorded processes' mappings, and turns each sample's registers and stack bytes
// into a call chain. It uses the reader's and the replay's parts, so a chain is what reading a
// recording of `perf record --call-graph dwarf` would have given.
#ifndef SYMFOLD_RECORD_CHAINS_H
#define SYMFOLD_RECORD_CHAINS_H

#include "record/binaries.h"
#include "record/event_set.h"
#include "symbols/find/options.h"

struct chains;

// `sampled_pids` gets each process whose generated code is on some stack.
MUST_USE struct symfold_error *chains_create(const struct event_set *events,
					     const struct symbol_options *options,
					     struct binaries *binaries, struct map *sampled_pids,
					     struct monitor *monitor, struct chains **out);
void chains_destroy(struct chains *chains);

// Give it the records in time order. This takes all but samples; `binary` may be NULL.
MUST_USE struct symfold_error *chains_follow(struct chains *chains, struct perf_record record,
					     struct binary *binary);
// Appends the sample as the file has it: with its chain, and without its registers and stack.
MUST_USE struct symfold_error *chains_encode_sample(struct chains *chains,
						    struct perf_record record, struct buffer *out);

#endif
