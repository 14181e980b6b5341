// The buffers through which the kernel hands over records: one for each CPU, which all the
// events and threads share.
#ifndef SYMFOLD_RECORD_RINGS_H
#define SYMFOLD_RECORD_RINGS_H

#include "base/buffer.h"
#include "record/kernel_abi.h"

// It belongs to an idle event of the recorder's own, so it outlives every recorded thread.
struct ring {
	int cpu, fd; // the descriptor polls as readable once records have gathered
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;	     // a power of two
	uint64_t tail, head; // the records between these are being taken
};

typedef VECTOR(struct ring) ring_list;

// Makes the rings as near to `wanted_bytes` as the limits on locked memory allow.
MUST_USE struct symfold_error *rings_open(size_t wanted_bytes, ring_list *out);
void rings_close(ring_list *rings);

// Looks how far the kernel has written.
void ring_begin_pass(struct ring *ring);
// Appends the next record of the pass to `out`, and gives its room back to the kernel. Of a
// sample's stack, only what the kernel filled is copied, and none without `keeps_stack`.
// False if there is no record.
bool ring_take(struct ring *ring, struct record_layout layout, bool keeps_stack,
	       struct buffer *out);

#endif
