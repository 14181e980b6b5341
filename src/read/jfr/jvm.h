// The recorded JVM: its process, its threads, its machine and its recorder's settings.
#ifndef SYMFOLD_READ_JFR_JVM_H
#define SYMFOLD_READ_JFR_JVM_H

#include "model/event.h"
#include "model/trace.h"
#include "read/jfr/chunk.h"

// async-profiler writes every kind of sample as jdk.ExecutionSample, and only its settings tell
// what they measure. They are in its first chunk alone.
struct jfr_profiler_settings {
	const char *event; // as given to its `-e`; NULL if unknown
	// 0 stands for the profiler's default.
	uint64_t interval, wall_interval_ns;
	bool adds_wall; // `--wall` was given
};

// Set `trace` and `sink`, set `pid` to NO_ID, and zero the rest. Set `chunk` for each in turn.
struct jfr_jvm {
	struct trace *trace;
	struct event_sink *sink;
	const struct jfr_chunk *chunk;
	uint32_t pid;
	bool chunk_is_profilers; // async-profiler wrote it. Its `jfrsync` joins both recorders'
				 // chunks.
	struct jfr_profiler_settings settings;

	// Private.
	const char *command_line;	   // NULL until the process is announced
	VECTOR(struct jfr_thread) threads; // of the current chunk
	u32_vector thread_of_constant;	   // plus one
	struct map holder_of_tid;
	struct buffer text;
};

void jfr_jvm_deinit(struct jfr_jvm *jvm);
// Call this whenever the chunk has been loaded. Before any of its events is placed, give the next
// three functions the events that they are named for.
MUST_USE struct symfold_error *jfr_jvm_start_chunk(struct jfr_jvm *jvm);
MUST_USE struct symfold_error *
jfr_jvm_take_jvm_information(struct jfr_jvm *jvm, const struct jfr_object *event, int64_t time_ns);
// jdk.OSInformation or jdk.CPUInformation.
MUST_USE struct symfold_error *jfr_jvm_take_machine(struct jfr_jvm *jvm,
						    const struct jfr_object *event);
MUST_USE struct symfold_error *jfr_jvm_take_profiler_setting(struct jfr_jvm *jvm,
							     const struct jfr_object *event);
// Sets the ids of `out`, whose time is set, and first announces its thread and process if need be.
MUST_USE struct symfold_error *jfr_jvm_place(struct jfr_jvm *jvm, const struct jfr_object *event,
					     struct event *out);

#endif
