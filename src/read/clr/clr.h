// The .NET runtime's events, whose payloads are the same in ETL and nettrace
// files: their names and fields, and the model's events that they give.
#ifndef SYMFOLD_READ_CLR_CLR_H
#define SYMFOLD_READ_CLR_CLR_H

#include "model/event.h"
#include "model/trace.h"
#include "read/field_list.h"

// The same id means different things in the two.
enum clr_provider {
	CLR_RUNTIME,
	CLR_RUNDOWN,
};

struct clr_record {
	enum clr_provider provider;
	uint32_t id, version;
	unsigned pointer_size; // of the process that logged it: 4 or 8
	struct bytes payload;
};

// "Microsoft-Windows-DotNETRuntime" or its rundown.
const char *clr_provider_name(enum clr_provider provider);
// Such as "GC/Start"; NULL if unknown.
const char *clr_event_name(enum clr_provider provider, uint32_t id);
// Adds the payload's fields, or its hex if the layout is unknown.
void clr_add_fields(const struct clr_record *record, struct field_list *fields);

// Keeps each process's managed modules.
struct clr_decoder;

MUST_USE struct symfold_error *clr_decoder_create(struct trace *trace, struct event_sink *sink,
						  struct clr_decoder **out);
void clr_decoder_destroy(struct clr_decoder *decoder);
DEFINE_SCOPED(clr_decoder_destroy, struct clr_decoder)

// False if such a record gives nothing that the sink wants, so it can be skipped.
bool clr_decoder_wants(const struct clr_decoder *decoder, enum clr_provider provider, uint32_t id);
// Emits the record's methods and runtime events, but not its EVENT_RECORD. They
// take their time, pid, tid, cpu and stack from `header`. Records must come in
// time order. A short payload is reported as damage to the trace.
MUST_USE struct symfold_error *clr_decode(struct clr_decoder *decoder,
					  const struct clr_record *record,
					  const struct event *header);
// True if the record says that a method's code is freed, and then gives where that was.
bool clr_frees_code(const struct clr_record *record, uint64_t *start_out, uint64_t *size_out);
// Call when a new process takes this id.
void clr_decoder_forget_process(struct clr_decoder *decoder, uint32_t pid);

#endif
