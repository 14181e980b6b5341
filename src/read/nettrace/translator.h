// Turns a stream's records, once they are in time order, into the model's events.
#ifndef SYMFOLD_READ_NETTRACE_TRANSLATOR_H
#define SYMFOLD_READ_NETTRACE_TRANSLATOR_H

#include "read/nettrace/container.h"
#include "read/nettrace/metadata.h"
#include "read/nettrace/thread_time.h"
#include "read/nettrace/universal.h"

// Set the first four and zero the rest, then call translator_start().
struct translator {
	const struct nettrace_container *container;
	const struct metadata_table *metadata;
	const struct stack_store *stacks;
	struct event_sink *sink;

	struct clr_decoder *runtime;
	struct universal universal;
	struct thread_time thread_time;
	struct field_list fields;
	struct map announced_tids;
	bool saw_rundown_methods, saw_rundown_end;
};

MUST_USE struct symfold_error *translator_start(struct translator *translator);
void translator_deinit(struct translator *translator);
// False if such records give nothing that the sink wants.
bool translator_wants(const struct translator *translator, const struct event_metadata *metadata);
// Its context is the translator.
record_consumer translator_consume;

#endif
