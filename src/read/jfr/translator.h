// Gives the events of loaded chunks to a sink.
//
// Each thread writes through a buffer of its own, so a chunk is in no order of time. It is sorted
// unless the sink only adds samples up. An event is stored when it ends, so one that lasted long
// may start before events of the chunk before.
#ifndef SYMFOLD_READ_JFR_TRANSLATOR_H
#define SYMFOLD_READ_JFR_TRANSLATOR_H

#include "model/event.h"
#include "model/trace.h"
#include "read/jfr/stack_pool.h"

struct jfr_translator;

// Borrows both.
MUST_USE struct symfold_error *jfr_translator_create(struct trace *trace, struct event_sink *sink,
						     struct jfr_translator **out);
void jfr_translator_destroy(struct jfr_translator *translator);
DEFINE_SCOPED(jfr_translator_destroy, struct jfr_translator)

// Gives the events of the chunk for which the pool was started.
MUST_USE struct symfold_error *jfr_translate_chunk(struct jfr_translator *translator,
						   struct jfr_stack_pool *pool);
// The sorted ids of the types of event whose stacks the last chunk needed. The next is likely to
// need the same.
const u64_vector *jfr_translator_stacked_types(const struct jfr_translator *translator);
// Says what was left out or lost, after the last chunk.
void jfr_translator_report(const struct jfr_translator *translator);

#endif
