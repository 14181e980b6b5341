// From traces and options to a profile, a view or a report. The command line,
// the viewer and the library all come through here, so their figures agree.
#ifndef SYMFOLD_PIPELINE_PIPELINE_H
#define SYMFOLD_PIPELINE_PIPELINE_H

#include "analysis/analysis.h"
#include "query/view.h"
#include "read/source.h"
#include "symbols/symbolizer.h"

enum { DEFAULT_FETCH_PERCENT = 1 };

// Strings are borrowed. Zeroed options are the defaults, but for `symbols.fetch_percent`.
struct pipeline_options {
	const char *input_format;
	const char *event;
	pattern_lists priorities;
	bool keep_idle, managed_only;
	struct symbol_options symbols;
	bool has_fetch_percent; // the user chose it
	struct view_options view;
	unsigned jobs;
};

// Set `options` and `monitor`, and zero the rest. Loads that share a pipeline share symbols.
struct pipeline {
	struct pipeline_options options;
	struct monitor *monitor;
	struct symbolizer *symbolizer;
	// Optional: sees the events of each trace that is loaded, since a pipe gives them only
	// once.
	struct analysis *companion;
	bool damaged; // some trace was
};

enum load_flag {
	// Keep a log of the chosen samples, with their times.
	LOAD_SAMPLES = 1 << 0,
	// Keep every sampled event, and leave the whole selection to the view.
	LOAD_EVERYTHING = 1 << 1,
	// With that: also the stacks of all other events, for the symbols that they need.
	LOAD_EVERY_STACK = 1 << 2,
	// --event may name several events, which become the profile's first ones.
	LOAD_SEVERAL_EVENTS = 1 << 3,
	// Keep inlined calls in spite of --no-inlines, for views under other naming options.
	LOAD_INLINES = 1 << 4,
	// No source line will be shown. Where lines multiply the stacks, a reader may leave them
	// out. The PDBs of .NET code, which give nothing else, are not sought.
	LOAD_NO_LINES = 1 << 5,
	// Keep what leads to the machine code of each module and JIT method.
	LOAD_CODE = 1 << 6,
	// Frames need no offsets, files or lines. A function then has one frame where it would have
	// one for each sampled address, and every table by frame shrinks with that.
	LOAD_NAMES_ONLY = 1 << 7 | LOAD_NO_LINES,
};

void pipeline_deinit(struct pipeline *pipeline);
// Made on first use.
MUST_USE struct symfold_error *pipeline_symbolizer(struct pipeline *pipeline,
						   struct symbolizer **out);
// The part of a replay's options that decides which samples count.
struct replay_options pipeline_replay_options(const struct pipeline *pipeline);
// ERROR_USAGE if the selection asks for what this trace cannot tell.
MUST_USE struct symfold_error *pipeline_check_selectable(const struct process_table *processes,
							 const struct selection *selection);
MUST_USE struct symfold_error *pipeline_load(struct pipeline *pipeline, const trace_paths *paths,
					     unsigned flags, struct profile **out);
// Applies the pipeline's view options, and tells the user what the result lacks.
MUST_USE struct symfold_error *pipeline_view(struct pipeline *pipeline,
					     const struct profile *profile, struct view **out);
MUST_USE struct symfold_error *pipeline_analyze(struct pipeline *pipeline, const trace_paths *paths,
						struct analysis *analysis);

#endif
