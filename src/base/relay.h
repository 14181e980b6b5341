// Hands numbered slots of work, in order, to a second thread, so that filling the next
// slot overlaps with working on the earlier ones. The caller owns what the slots hold.
#ifndef SYMFOLD_BASE_RELAY_H
#define SYMFOLD_BASE_RELAY_H

#include "base/workers.h"

// The fewest that keep both threads busy. More let one go on while the other is held up.
enum { RELAY_SLOTS = 8 };
// Put between what the two threads write, so that they share no cache line.
enum { RELAY_PADDING_BYTES = 128 };

struct relay;

// `task` gets a slot's number, which is below `slot_count`. With one job it runs on the caller's
// thread.
MUST_USE struct symfold_error *relay_create(unsigned jobs, size_t slot_count, workers_task *task,
					    void *context, struct relay **out);
// Abandons the slots that are still waiting.
void relay_destroy(struct relay *relay);
// Hands over `*slot`, which starts as 0, and replaces it with a free one. An error may be
// that of an earlier slot, and the slots that waited behind that one are dropped.
MUST_USE struct symfold_error *relay_pass(struct relay *relay, size_t *slot);
// Returns once no task is running or waiting.
MUST_USE struct symfold_error *relay_wait(struct relay *relay);

#endif
