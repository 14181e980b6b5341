// What an index says about source files.
#ifndef SYMFOLD_SYMBOLS_INDEX_SOURCES_H
#define SYMFOLD_SYMBOLS_INDEX_SOURCES_H

#include "base/buffer.h"
#include "symbols/index/index.h"
#include "symbols/index/source_record.h"

// `path` is as text_append_clean() makes it. `out` borrows from the index, and is left as it is
// if the index says nothing of that file.
MUST_USE struct symfold_error *index_find_source(const struct index *index, struct bytes path,
						 struct source_record *out);
// Gives the stored name of each function that has code from the file, until `visit` returns
// false. A name may come more than once.
void index_visit_functions_of_file(const struct index *index, struct bytes path,
				   bool (*visit)(void *context, struct bytes name), void *context);
// Gives the line of each row of the line table that is in the file.
void index_visit_lines_of_file(const struct index *index, struct bytes path,
			       void (*visit)(void *context, uint32_t line), void *context);
// If the index holds embedded source text, this sets the empty `out` to a copy without it. The
// copy counts as outdated, so it is built again where the debug file is at hand.
MUST_USE struct symfold_error *index_remove_source_text(const struct index *index,
							struct buffer *out);

#endif
