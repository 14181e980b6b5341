// Demangles and cleans each string of an index once, however many addresses give it.
#ifndef SYMFOLD_SYMBOLIZE_SHOWN_NAMES_H
#define SYMFOLD_SYMBOLIZE_SHOWN_NAMES_H

#include "base/map.h"
#include "base/string_pool.h"
#include "symbols/index/source_frame.h"
#include "symbols/names/function_name.h"

struct shown_strings {
	struct map known; // by its place in the index
	// Spares most frames the three scattered reads that the map and the pool take.
	struct recent_string *recent;
};

// Set `style` and zero the rest. It must be emptied when an index that it has seen is closed.
struct shown_names {
	enum name_style style;
	struct shown_strings functions, files;
	struct string_pool shown;
	struct buffer scratch;
};

// Leaves it empty, with its style.
void shown_names_deinit(struct shown_names *names);
// These replace a string of an index with one line of clean UTF-8.
MUST_USE struct symfold_error *shown_names_function(struct shown_names *names, struct bytes *text);
MUST_USE struct symfold_error *shown_names_file(struct shown_names *names, struct bytes *text);
MUST_USE struct symfold_error *shown_names_frames(struct shown_names *names, source_frames *frames);

#endif
