// The search for one source file. A path in a debug file is only a claim: the file there may have
// been edited, or may be no source at all. So each place offers a text with its evidence, and
// source_search_offer() judges it. docs/reference/source-files.md has the rules and their reasons.
#ifndef SYMFOLD_SYMBOLS_SOURCE_SOURCE_SEARCH_H
#define SYMFOLD_SYMBOLS_SOURCE_SOURCE_SEARCH_H

#include "cache/source_servers.h"
#include "symbols/index/source_record.h"
#include "symbols/source/build_time.h"
#include "symbols/source/source_text.h"

// Searches may run on several threads at once.
struct source_search {
	const struct search_context *context;
	const struct source_servers *servers;
	const struct index *index; // NULL if the trace itself gave the file's name
	struct source_record record;
	struct build_time build_time;

	// The answer. Its strings are in `arena`.
	struct source_text *text;
	struct arena *arena;
	bool is_kept; // the cache has it
};

MUST_USE struct symfold_error *source_search_run(struct source_search *search);

// The rest is for the places.

static inline bool source_search_is_done(const struct source_search *search)
{
	return search->text->evidence;
}

// `evidence` counts only if no checksum was recorded.
MUST_USE struct symfold_error *source_search_offer(struct source_search *search, const char *place,
						   struct bytes content,
						   enum source_evidence evidence);
// Consumes `err`, which says what is wrong with a place's file and may be NULL. The first such
// error becomes the reason. A fatal one is returned.
MUST_USE struct symfold_error *source_search_refuse(struct source_search *search, const char *place,
						    struct symfold_error *err);

#endif
