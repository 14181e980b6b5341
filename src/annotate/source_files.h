// The source files that an annotation mentions, each asked for once.
#ifndef SYMFOLD_ANNOTATE_SOURCE_FILES_H
#define SYMFOLD_ANNOTATE_SOURCE_FILES_H

#include "base/map.h"
#include "query/source_provider.h"
#include "query/view.h"
#include "symbols/source/source_text.h"

struct annotated_file {
	const char *path;
	uint32_t module;
	const struct source_text *text; // NULL until it is read
	const char *problem;		// why the text is not at hand and what to do, or NULL
};

// Set `view` and `provider`, and zero the rest.
struct source_files {
	const struct view *view;
	struct source_provider provider;
	VECTOR(struct annotated_file) list;
	struct string_pool paths;
	struct map file_of_key;
};

void source_files_deinit(struct source_files *files);
// Gives a file's id without reading it; NO_ID for an empty path.
MUST_USE struct symfold_error *source_files_mention(struct source_files *files, uint32_t module,
						    struct bytes path, uint32_t *out);
// Asks for the file's text. Where several modules have one path with one text, `*id` and all
// later mentions become the first of them.
MUST_USE struct symfold_error *source_files_read(struct source_files *files, uint32_t *id);
// NULL if it is not at hand.
const char *source_files_line(const struct source_files *files, uint32_t id, uint32_t line);
// Appends a line, cut short if it is very long. False if it is not at hand.
bool source_files_append_line(const struct source_files *files, uint32_t id, uint32_t line,
			      struct buffer *out);

static inline const char *source_files_path(const struct source_files *files, uint32_t id)
{
	return id == NO_ID ? NULL : files->list.items[id].path;
}

#endif
