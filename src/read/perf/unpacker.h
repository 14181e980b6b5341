// Unpacks the records that `perf record -z` compressed, on a second thread, which saves the reader
// about half its time. All payloads form one stream, so more threads could not share the work.
//
// Records straddle the payloads, and plain records lie between them. Those pass through here too,
// so that everything comes back in the order of the file, some time after it was added.
#ifndef SYMFOLD_READ_PERF_UNPACKER_H
#define SYMFOLD_READ_PERF_UNPACKER_H

#include "base/error.h"
#include "read/perf/format.h"

// Gets whole records, on the thread that adds them.
typedef struct symfold_error *perf_unpacked_taker(void *context, struct bytes records);

// Nothing comes back after damage.
struct perf_unpacking_damage {
	const char *cause; // NULL if there is none
	uint64_t offset;   // as given with the payload
};

struct perf_unpacker;

MUST_USE struct symfold_error *perf_unpacker_create(unsigned jobs, perf_unpacked_taker *take,
						    void *context, struct perf_unpacker **out);
void perf_unpacker_destroy(struct perf_unpacker *unpacker);

MUST_USE struct symfold_error *perf_unpacker_add_payload(struct perf_unpacker *unpacker,
							 struct bytes payload, uint64_t offset);
MUST_USE struct symfold_error *perf_unpacker_add_plain(struct perf_unpacker *unpacker,
						       struct perf_record record);
// Gives back all that was added.
MUST_USE struct symfold_error *perf_unpacker_drain(struct perf_unpacker *unpacker);

// What has been found in the part that came back.
struct perf_unpacking_damage perf_unpacker_damage(const struct perf_unpacker *unpacker);
// After a drain: whether the last payload ended within a record.
bool perf_unpacker_has_fragment(const struct perf_unpacker *unpacker);

#endif
