#include "cache/store_key.h"

#include <inttypes.h>

#include "cache/name.h"

enum form { FORM_PLAIN, FORM_COMPRESSED, FORM_POINTER };

// Many stores are case-sensitive, and their writers disagree. An id's head is the GUID or
// timestamp, and its tail the age or image size.
static const struct spelling {
	bool lower_name, lower_head, lower_tail;
} spellings[] = {
	{false, false, true},  // PerfView and Breakpad
	{false, false, false}, // symstore.exe
	{true, true, true},    // SSQP
	{true, true, false},   // SSQP, as its text gives the age
	{true, false, true},   // SSQP for a PE
};

// As .NET's own tools ask for a portable PDB.
static const struct spelling portable_spelling = {.lower_name = true, .lower_head = true};

struct builder {
	struct store_shape shape;
	const struct cache_key *key;
	struct bytes name;
	struct buffer path;
	struct listing *out;
};

static void builder_deinit(struct builder *builder)
{
	buffer_deinit(&builder->path);
}

// Moves the path to the list, unless it is there already.
static struct symfold_error *emit(struct builder *builder)
{
	TRY(buffer_check(&builder->path));
	bool known = false;
	VECTOR_FOR_EACH(earlier, &builder->out->names)
		known |= bytes_is(buffer_bytes(&builder->path), *earlier);
	if (!known) {
		const char *copy;
		TRY(arena_copy(&builder->out->arena, buffer_bytes(&builder->path), &copy));
		TRY(vector_push(&builder->out->names, copy));
	}
	buffer_clear(&builder->path);
	return NULL;
}

static void append_in_case(struct buffer *path, struct bytes text, bool lower)
{
	(lower ? name_append_lower : buffer_append)(path, text);
}

static void append_windows_id(struct buffer *path, const struct identity *id,
			      const struct spelling *spelling)
{
	SCOPED_VALUE(buffer_deinit) struct buffer key = {0};
	identity_append_key(&key, id);
	bool pdb = id->kind == IDENTITY_PDB;
	append_in_case(path, bytes_head(buffer_bytes(&key), pdb ? 2 * GUID_BYTES : 8),
		       spelling->lower_head);
	buffer_printf(path, spelling->lower_tail ? "%" PRIx32 : "%" PRIX32,
		      pdb ? id->age : id->image_size);
	path->failed |= key.failed;
}

// How SSQP files what is known by a build id.
struct ssqp_format {
	const char *prefix, *debug_name;
	size_t id_bytes; // a shorter id is filled with zeros
};

static const struct ssqp_format ssqp_elf = {"elf-buildid", "_.debug", 20};
static const struct ssqp_format ssqp_mach_o = {"mach-uuid", "_.dwarf", GUID_BYTES};

static struct symfold_error *add_symsrv(struct builder *builder, const struct spelling *spelling,
					enum form form)
{
	const struct cache_key *key = builder->key;
	struct buffer *path = &builder->path;
	const struct ssqp_format *ssqp = key->id.is_uuid ? &ssqp_mach_o : &ssqp_elf;
	bool debug = key->kind == CACHE_DEBUG_FILE, by_build_id = key->id.kind == IDENTITY_BUILD_ID;
	struct bytes name = debug ? bytes_of_string(ssqp->debug_name) : builder->name;
	if (!name.size || key->kind == CACHE_BREAKPAD || (by_build_id && form != FORM_PLAIN) ||
	    (builder->shape.two_tier && bytes_starts_with(name, "..")))
		return NULL;

	if (builder->shape.two_tier) {
		append_in_case(path, bytes_head(name, 2), spelling->lower_name);
		buffer_append_char(path, '/');
	}
	append_in_case(path, name, spelling->lower_name);
	buffer_append_char(path, '/');
	if (by_build_id) {
		buffer_printf(path, "%s-%s", ssqp->prefix, debug ? "sym-" : "");
		identity_append_key(path, &key->id);
		for (size_t size = key->id.size; size < ssqp->id_bytes; size++)
			buffer_append_string(path, "00");
	} else {
		append_windows_id(path, &key->id, spelling);
	}
	buffer_append_char(path, '/');
	append_in_case(path, form == FORM_POINTER ? BYTES_LITERAL(STORE_POINTER_FILE) : name,
		       spelling->lower_name);
	if (form == FORM_COMPRESSED && !path->failed)
		*vector_last(&path->text) = '_';
	return emit(builder);
}

static struct symfold_error *add_breakpad(struct builder *builder, const struct spelling *spelling)
{
	struct identity id = builder->key->id;
	if (builder->key->kind != CACHE_BREAKPAD || !builder->name.size || id.kind == IDENTITY_PE)
		return NULL;
	buffer_printf(&builder->path, "%.*s/", BYTES_FORMAT(builder->name));
	if (id.is_uuid) {
		for (size_t i = 0; i < GUID_BYTES; i++)
			buffer_printf(&builder->path, "%02X", id.bytes[i]);
		buffer_append_char(&builder->path, '0');
	} else {
		// The first 16 bytes of a build id are read as a GUID.
		if (id.kind == IDENTITY_BUILD_ID)
			id = identity_of_pdb(builder->key->id.bytes, 0, NULL);
		append_windows_id(&builder->path, &id, spelling);
	}
	buffer_printf(&builder->path, "/%.*s.sym",
		      BYTES_FORMAT(bytes_without_suffix(builder->name, ".pdb")));
	return emit(builder);
}

static bool is_elf_or_mach_o(const struct cache_key *key)
{
	return key->kind == CACHE_DEBUG_FILE || key->kind == CACHE_BINARY;
}

static struct symfold_error *add_by_build_id(struct builder *builder, const struct identity *id,
					     unsigned layouts)
{
	bool debug = builder->key->kind == CACHE_DEBUG_FILE;
	struct buffer *path = &builder->path;
	if (!is_elf_or_mach_o(builder->key))
		return NULL;
	if (layouts & (LAYOUT_DEBUGINFOD | LAYOUT_DEBUGINFOD_CLIENT)) {
		buffer_append_string(path, layouts & LAYOUT_DEBUGINFOD ? "buildid/" : "");
		identity_append_key(path, id);
		buffer_append_string(path, debug ? "/debuginfo" : "/executable");
		TRY(emit(builder));
	}
	if (layouts & LAYOUT_PLAIN && id->size > 1) {
		buffer_printf(path, ".build-id/%02x/", id->bytes[0]);
		buffer_append_hex(path, bytes_of(id->bytes + 1, id->size - 1));
		buffer_append_string(path, debug ? ".debug" : "");
		TRY(emit(builder));
	}
	return NULL;
}

static struct symfold_error *add_plain(struct builder *builder, bool lower)
{
	static const char *const windows_folders[] = {
		"symbols/dll/", "symbols/exe/", "symbols/sys/", "dll/", "exe/", "sys/",
	};
	enum cache_kind kind = builder->key->kind;
	struct buffer *path = &builder->path;
	struct bytes name = builder->name;
	for (size_t i = 0; i < ARRAY_LENGTH(windows_folders); i++) {
		if (kind != CACHE_PDB && kind != CACHE_PE)
			break;
		buffer_append_string(path, windows_folders[i]);
		append_in_case(path, name, lower);
		TRY(emit(builder));
	}
	if (kind == CACHE_DEBUG_FILE || kind == CACHE_BREAKPAD) {
		append_in_case(path, bytes_without_suffix(name, ".pdb"), lower);
		buffer_append_string(path, kind == CACHE_BREAKPAD ? ".sym" : ".debug");
		TRY(emit(builder));
	}
	if (kind == CACHE_BREAKPAD)
		return NULL;
	append_in_case(path, name, lower);
	return emit(builder);
}

static struct symfold_error *add_keys_to_read(struct store_shape shape, const struct cache_key *key,
					      struct listing *out)
{
	SCOPED_VALUE(builder_deinit)
	struct builder builder = {shape, key, name_of_path(key->id.name), .out = out};
	if (shape.layouts & LAYOUT_PLAIN && builder.name.size) {
		TRY(add_plain(&builder, false));
		TRY(add_plain(&builder, true));
	}
	TRY(add_by_build_id(&builder, &key->id, shape.layouts));
	struct identity unpadded = cache_canonical_build_id(&key->id);
	if (unpadded.size < key->id.size)
		TRY(add_by_build_id(&builder, &unpadded, shape.layouts));
	if (shape.layouts & LAYOUT_BREAKPAD) {
		TRY(add_breakpad(&builder, &spellings[0]));
		TRY(add_breakpad(&builder, &spellings[1]));
	}
	if (!(shape.layouts & LAYOUT_SYMSRV))
		return NULL;
	if (identity_is_portable_pdb(&key->id))
		TRY(add_symsrv(&builder, &portable_spelling, FORM_PLAIN));
	for (enum form form = FORM_PLAIN; form <= FORM_POINTER; form++) {
		for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++)
			TRY(add_symsrv(&builder, &spellings[i], form));
	}
	return NULL;
}

struct symfold_error *store_keys_to_read(struct store_shape shape, const struct cache_key *key,
					 struct listing *out)
{
	struct cache_key as_uuid = *key;
	as_uuid.id.is_uuid = identity_may_be_uuid(&key->id);
	TRY(add_keys_to_read(shape, key, out));
	return as_uuid.id.is_uuid != key->id.is_uuid ? add_keys_to_read(shape, &as_uuid, out)
						     : NULL;
}

struct symfold_error *store_keys_to_write(struct store_shape shape, const struct cache_key *key,
					  bool compressed, struct listing *out)
{
	// Only SSQP defines keys for ELF and Mach-O files, and it wants lower case.
	static const struct spelling ssqp = {true, true, true};
	SCOPED_VALUE(builder_deinit)
	struct builder builder = {shape, key, name_of_path(key->id.name), .out = out};
	const struct spelling *spelling = is_elf_or_mach_o(key)		       ? &ssqp
					  : identity_is_portable_pdb(&key->id) ? &portable_spelling
									       : &spellings[0];
	if (shape.layouts & LAYOUT_SYMSRV)
		TRY(add_symsrv(&builder, spelling, compressed ? FORM_COMPRESSED : FORM_PLAIN));
	if (compressed)
		return NULL;
	if (shape.layouts & LAYOUT_BREAKPAD)
		TRY(add_breakpad(&builder, &spellings[0]));
	return add_by_build_id(&builder, &key->id, shape.layouts & LAYOUT_DEBUGINFOD);
}

struct store_shape store_shape_on_disk(const char *directory, unsigned layouts)
{
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	buffer_printf(&path, "%s/" STORE_TWO_TIER_FILE, directory);
	return (struct store_shape){layouts, !path.failed && !access(buffer_string(&path), F_OK)};
}
