// Unwinds samples on every core while the reader goes on, and gives them back in their order.
//
// Between two changes of code, samples are independent. So they wait in batches, and any thread
// unwinds a batch. Only the reader's thread may look for a binary, so a sample that is the first
// to need one comes back as it was. When a sample comes back does not depend on the number of
// threads, and so neither does any result or the order of any messages.
#ifndef SYMFOLD_PROFILE_UNWIND_QUEUE_H
#define SYMFOLD_PROFILE_UNWIND_QUEUE_H

#include "profile/sums.h"
#include "profile/unwinding.h"

// Gets each sample as it was added, on the thread that adds them. `unwound` is NULL if the sample
// has no saved context, or is still to be unwound.
typedef struct symfold_error *unwind_queue_taker(void *context, const struct summand *summand,
						 struct whole_stack *stack,
						 const struct unwound *unwound);

struct unwind_queue;

// Borrows `unwinding`.
MUST_USE struct symfold_error *unwind_queue_create(struct unwinding *unwinding, unsigned jobs,
						   unwind_queue_taker *take, void *context,
						   struct unwind_queue **out);
void unwind_queue_destroy(struct unwind_queue *queue);
DEFINE_SCOPED(unwind_queue_destroy, struct unwind_queue)

// No code may change from here to the next unwind_queue_drain(). The saved stack is copied,
// unless `is_lent` says that it lasts until then.
MUST_USE struct symfold_error *unwind_queue_add(struct unwind_queue *queue,
						const struct summand *summand,
						const struct whole_stack *stack, bool is_lent);
// Gives back all samples. Even after a failure, the queue is empty and no thread works on it.
MUST_USE struct symfold_error *unwind_queue_drain(struct unwind_queue *queue);

#endif
