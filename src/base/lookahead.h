// Prepares numbered slots of work on other threads, and gives them back in the order in which
// they were submitted. So a reader can decode ahead on every core, while its results stay those
// of one thread. The caller owns what the slots hold, and makes all calls from one thread.
#ifndef SYMFOLD_BASE_LOOKAHEAD_H
#define SYMFOLD_BASE_LOOKAHEAD_H

#include "base/workers.h"

struct lookahead;

// `task` gets a slot's number, which is below `slot_count`. Threads start only once several slots
// wait. With one job there are none, and a task runs when its slot is taken.
MUST_USE struct symfold_error *lookahead_create(unsigned jobs, size_t slot_count,
						workers_task *task, void *context,
						struct lookahead **out);
// Waits for the tasks that are running, and abandons the others.
void lookahead_destroy(struct lookahead *lookahead);

// How many slots are submitted and not yet taken.
size_t lookahead_pending(const struct lookahead *lookahead);
// The slot to fill and then submit, or NO_ID if all are pending.
uint32_t lookahead_free_slot(const struct lookahead *lookahead);
void lookahead_submit(struct lookahead *lookahead);
// Gives the oldest pending slot, of which there must be one, and its task's error. Rather than
// wait, it runs tasks itself. The slot is the caller's until it is submitted again.
MUST_USE struct symfold_error *lookahead_take(struct lookahead *lookahead, uint32_t *slot_out);

#endif
