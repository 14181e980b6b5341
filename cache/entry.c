#include "cache/entry.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "cache/name.h"

static const char *const kind_names[CACHE_KIND_END] = {
	[CACHE_DEBUG_FILE] = "debug",  [CACHE_BINARY] = "binary",
	[CACHE_PDB] = "pdb",	       [CACHE_PE] = "pe",
	[CACHE_BREAKPAD] = "breakpad", [CACHE_INDEX] = "index",
	[CACHE_MARK] = "mark",	       [CACHE_MISS] = "miss",
	[CACHE_MANIFEST] = "manifest", [CACHE_SIDE_FILE] = "side",
	[CACHE_SOURCE] = "source",
};

const char *cache_kind_name(enum cache_kind kind)
{
	return kind_names[kind];
}

struct cache_key cache_key_of_trace(enum cache_kind kind, struct hash128 fingerprint,
				    const char *variant)
{
	struct cache_key key = {kind, {.kind = IDENTITY_BUILD_ID, .size = 16}, variant};
	uint64_t words[] = {htobe64(fingerprint.high), htobe64(fingerprint.low)};
	memcpy(key.id.bytes, words, sizeof(words));
	return key;
}

struct cache_key cache_entry_key(const struct cache_entry *entry)
{
	struct cache_key key = {entry->kind, entry->id, entry->variant};
	key.id.name = *entry->name ? entry->name : NULL;
	return key;
}

struct identity cache_canonical_build_id(const struct identity *id)
{
	size_t size = id->size;
	while (size && !id->bytes[size - 1])
		size--;
	struct identity canonical = {
		.kind = IDENTITY_BUILD_ID, .size = (uint8_t)((size + 3) / 4 * 4), .name = id->name};
	memcpy(canonical.bytes, id->bytes, size);
	return canonical;
}

static bool belongs_to_trace(enum cache_kind kind)
{
	return kind == CACHE_MANIFEST || kind == CACHE_SIDE_FILE;
}

static bool kind_fits_identity(const struct cache_key *key)
{
	switch (key->kind) {
	case CACHE_DEBUG_FILE:
	case CACHE_BINARY:
	case CACHE_MANIFEST:
	case CACHE_SIDE_FILE:
		return key->id.kind == IDENTITY_BUILD_ID;
	case CACHE_PDB:
		return key->id.kind == IDENTITY_PDB;
	case CACHE_PE:
		return key->id.kind == IDENTITY_PE;
	default:
		return key->id.kind != IDENTITY_NONE;
	}
}

// Appends the separator and the name, unless there is none or it is too long.
static bool append_name(struct buffer *path, char separator, struct bytes name)
{
	size_t start = buffer_size(path);
	buffer_append_char(path, separator);
	name_append_encoded(path, name, "+");
	if (name.size && buffer_size(path) - start <= CACHE_NAME_MOST_BYTES + 1)
		return true;
	buffer_truncate(path, start);
	return false;
}

bool cache_key_append_folder(struct buffer *path, const struct cache_key *key)
{
	const char *variant = key->variant ?: "";
	size_t length = strspn(variant, "abcdefghijklmnopqrstuvwxyz0123456789-");
	if (variant[length] || length > CACHE_VARIANT_MOST_BYTES || !kind_fits_identity(key))
		return false;

	if (key->id.kind == IDENTITY_BUILD_ID) {
		struct identity id = cache_canonical_build_id(&key->id);
		buffer_append_string(path, belongs_to_trace(key->kind) ? "trace/" : "elf/");
		identity_append_key(path, &id);
		return id.size;
	}
	buffer_append_string(path, key->id.kind == IDENTITY_PDB ? "pdb/" : "pe/");
	identity_append_key(path, &key->id);
	if (key->id.kind == IDENTITY_PDB)
		return true;
	// Images that were linked together often share a timestamp and a size.
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	name_append_lower(&name, name_of_path(key->id.name));
	path->failed |= name.failed;
	return append_name(path, '-', buffer_bytes(&name));
}

void cache_key_append_prefix(struct buffer *path, const struct cache_key *key)
{
	const char *variant = key->variant ?: "";
	buffer_printf(path, "%s%s%s.", kind_names[key->kind], *variant ? "-" : "", variant);
}

void cache_key_append_file(struct buffer *path, const struct cache_key *key, uint64_t size,
			   struct hash128 checksum)
{
	cache_key_append_prefix(path, key);
	buffer_printf(path, "%" PRIu64 ".%016" PRIx64 "%016" PRIx64, size, checksum.high,
		      checksum.low);
	if (cache_kind_is_symbol_file(key->kind))
		append_name(path, '.', name_of_path(key->id.name));
}

// The parsers below are lax. What they give is written out again and compared.

static bool parse_name(struct bytes encoded, struct buffer *scratch, struct cache_entry *entry)
{
	buffer_clear(scratch);
	name_append_decoded(scratch, encoded);
	return (size_t)snprintf(entry->name, sizeof(entry->name), "%s", buffer_string(scratch)) <
	       sizeof(entry->name);
}

// Sets `entry->kind` to one that may be in this folder.
static bool parse_folder(struct bytes *path, struct buffer *scratch, struct cache_entry *entry)
{
	struct bytes space = text_split(path, '/');
	struct bytes id = text_split(path, '/');
	*entry = (struct cache_entry){.kind = bytes_is(space, "trace") ? CACHE_MANIFEST
								       : CACHE_INDEX};
	if (bytes_is(space, "pdb"))
		return identity_parse_pdb_key(id, &entry->id);
	if (bytes_is(space, "pe"))
		return identity_parse_pe_key(text_split(&id, '-'), &entry->id) &&
		       parse_name(id, scratch, entry);
	uint8_t build_id[IDENTITY_MOST_BYTES];
	size_t size;
	if (!text_parse_hex_bytes(id, build_id, sizeof(build_id), &size))
		return false;
	entry->id = identity_of_build_id(bytes_of(build_id, size));
	return true;
}

static bool parse_file(struct bytes file, struct buffer *scratch, struct cache_entry *entry)
{
	struct bytes variant = text_split(&file, '.');
	struct bytes kind = text_split(&variant, '-');
	struct bytes size = text_split(&file, '.');
	struct bytes checksum = text_split(&file, '.');
	entry->kind = CACHE_DEBUG_FILE;
	while (entry->kind < CACHE_KIND_END && !bytes_is(kind, kind_names[entry->kind]))
		entry->kind++;
	if (entry->kind == CACHE_KIND_END || variant.size > CACHE_VARIANT_MOST_BYTES)
		return false;
	snprintf(entry->variant, sizeof(entry->variant), "%.*s", BYTES_FORMAT(variant));
	return text_parse_decimal(size, &entry->size) &&
	       text_parse_hex(bytes_head(checksum, 16), &entry->checksum.high) &&
	       text_parse_hex(bytes_skip(checksum, 16), &entry->checksum.low) &&
	       (!file.size || parse_name(file, scratch, entry));
}

static struct symfold_error *parse(struct bytes path, bool has_file, struct cache_entry *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer again = {0};
	struct bytes rest = path;
	bool parsed =
		parse_folder(&rest, &name, out) && (!has_file || parse_file(rest, &name, out));
	struct cache_key key = cache_entry_key(out);
	parsed = parsed && cache_key_append_folder(&again, &key);
	if (parsed && has_file) {
		buffer_append_char(&again, '/');
		cache_key_append_file(&again, &key, out->size, out->checksum);
	}
	TRY(buffer_check(&name) ?: buffer_check(&again));
	if (!parsed || !bytes_equal(buffer_bytes(&again), path))
		return error_create(ERROR_DAMAGED, "not a cache entry's name");
	return NULL;
}

struct symfold_error *cache_entry_parse(struct bytes path, struct cache_entry *out)
{
	return parse(path, true, out);
}

struct symfold_error *cache_folder_check(struct bytes path)
{
	struct cache_entry entry;
	return parse(path, false, &entry);
}

struct symfold_error *cache_entry_check(const struct cache_entry *entry, struct bytes content)
{
	if (content.size != entry->size)
		return error_create(ERROR_DAMAGED, "it has %zu bytes instead of %" PRIu64,
				    content.size, entry->size);
	struct hash128 checksum = hash_bytes128(content, 0);
	if (checksum.low != entry->checksum.low || checksum.high != entry->checksum.high)
		return error_create(ERROR_DAMAGED, "its checksum is wrong");
	return NULL;
}
