#include "cache/origin.h"

#include <errno.h>

#include "base/text.h"
#include "cache/disk.h"
#include "cache/entry.h"

#define NOTE_PREFIX "from-"

static const char *const origin_names[CACHE_ORIGIN_END] = {
	[CACHE_ORIGIN_LOOKUP] = "lookup", [CACHE_ORIGIN_RECORD] = "record",
	[CACHE_ORIGIN_IMPORT] = "import", [CACHE_ORIGIN_FETCH] = "fetch",
	[CACHE_ORIGIN_ADD] = "add",
};

const char *cache_origin_name(enum cache_origin origin)
{
	return origin_names[origin];
}

static struct bytes folder_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	return bytes_of(path, slash ? (size_t)(slash + 1 - path) : 0);
}

// The note's name holds the checksum, so that it cannot come to describe other content.
static struct symfold_error *spell_note(const char *path, const struct cache_entry *entry,
					enum cache_origin origin, struct buffer *out)
{
	struct cache_key unlabelled = {.kind = entry->kind, .variant = entry->variant};
	buffer_clear(out);
	buffer_append(out, folder_of(path));
	buffer_printf(out, NOTE_PREFIX "%s.", origin_names[origin]);
	cache_key_append_file(out, &unlabelled, entry->size, entry->checksum);
	return buffer_check(out);
}

enum cache_origin cache_origin_read(const char *path, const struct cache_entry *entry)
{
	SCOPED_VALUE(buffer_deinit) struct buffer note = {0};
	for (enum cache_origin origin = CACHE_ORIGIN_END; origin--;) {
		if (!origin_names[origin])
			continue;
		SCOPED(error_destroy)
		struct symfold_error *err = spell_note(path, entry, origin, &note);
		if (!err && !access(buffer_string(&note), F_OK))
			return origin;
		// When in doubt, the entry is neither dropped nor published.
		if (err || errno != ENOENT)
			break;
	}
	return CACHE_ORIGIN_UNKNOWN;
}

struct symfold_error *cache_origin_note(const char *path, const struct cache_entry *entry,
					enum cache_origin origin)
{
	SCOPED_VALUE(buffer_deinit) struct buffer note = {0};
	if (origin_names[origin]) {
		TRY(spell_note(path, entry, origin, &note));
		if (access(buffer_string(&note), F_OK))
			TRY(disk_write(buffer_string(&note), BYTES_LITERAL("")));
	}
	cache_origin_forget(path, entry, origin);
	return NULL;
}

void cache_origin_forget(const char *path, const struct cache_entry *entry, enum cache_origin end)
{
	SCOPED_VALUE(buffer_deinit) struct buffer note = {0};
	for (enum cache_origin origin = 0; origin < end; origin++) {
		if (!origin_names[origin])
			continue;
		SCOPED(error_destroy)
		struct symfold_error *err = spell_note(path, entry, origin, &note);
		if (!err)
			unlink(buffer_string(&note));
	}
}

bool cache_origin_is_note(const char *relative_path)
{
	struct bytes folder = folder_of(relative_path);
	struct bytes file = bytes_of_string(relative_path + folder.size);
	if (!bytes_starts_with(text_split(&file, '.'), NOTE_PREFIX))
		return false;
	SCOPED_VALUE(buffer_deinit) struct buffer described = {0};
	buffer_append(&described, folder);
	buffer_append(&described, file);
	struct cache_entry entry;
	SCOPED(error_destroy)
	struct symfold_error *err =
		buffer_check(&described) ?: cache_entry_parse(buffer_bytes(&described), &entry);
	return !err;
}
