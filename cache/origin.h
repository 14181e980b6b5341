// Why an entry is in the cache, which decides whether it may be dropped or published.
// The origin is noted in an empty file beside the entry, so that the entry's own name
// stays what every release reads.
#ifndef SYMFOLD_CACHE_ORIGIN_H
#define SYMFOLD_CACHE_ORIGIN_H

#include "base/error.h"

struct cache_entry;

// An entry that has several origins counts as having the last of them in this order.
enum cache_origin {
	// Downloaded, unpacked or indexed in passing, so it can be had again.
	CACHE_ORIGIN_LOOKUP,
	// Kept unasked by `record`, with each build of a program, so it must not pile up for ever.
	CACHE_ORIGIN_RECORD,
	// It has no note, like all that a symfold without origins stored.
	CACHE_ORIGIN_UNKNOWN,
	CACHE_ORIGIN_IMPORT,
	CACHE_ORIGIN_FETCH,
	// Only these are published by default.
	CACHE_ORIGIN_ADD,
	CACHE_ORIGIN_END,
};

// Whether the size limit may remove such an entry.
static inline bool cache_origin_is_disposable(enum cache_origin origin)
{
	return origin < CACHE_ORIGIN_UNKNOWN;
}

// NULL for CACHE_ORIGIN_UNKNOWN.
const char *cache_origin_name(enum cache_origin origin);

// Each of these takes the path that the entry has, or will have.
enum cache_origin cache_origin_read(const char *path, const struct cache_entry *entry);
// It cannot lower an entry's origin.
MUST_USE struct symfold_error *cache_origin_note(const char *path, const struct cache_entry *entry,
						 enum cache_origin origin);
// Removes the notes of the origins that come before `end`.
void cache_origin_forget(const char *path, const struct cache_entry *entry, enum cache_origin end);
// Whether `SPACE/ID/FILE` is the name of a note.
bool cache_origin_is_note(const char *relative_path);

#endif
