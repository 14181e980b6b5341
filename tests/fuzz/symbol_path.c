// The input is a symbol path and, on a second line, a module's name. It is also a file.ptr.
#include "cache/symbol_path.h"
#include "base/text.h"
#include "cache/file_pointer.h"
#include "cache/store_key.h"
#include "fuzz.h"

static void require_inside(const struct listing *keys)
{
	VECTOR_FOR_EACH(key, &keys->names) {
		for (struct bytes rest = bytes_of_string(*key); rest.size;) {
			struct bytes component = text_split(&rest, '/');
			if (!component.size || bytes_is(component, ".."))
				abort();
		}
	}
}

static void make_keys(const char *name)
{
	static const uint8_t id[GUID_BYTES] = {0xab};
	struct cache_key keys[] = {
		{CACHE_PDB, identity_of_pdb(id, 10, name)},
		{CACHE_BREAKPAD, identity_of_pdb(id, 10, name)},
		{CACHE_PE, identity_of_pe(0xabc, 0xdef, name)},
		{CACHE_BINARY, identity_of_build_id(bytes_of(id, sizeof(id)))},
	};
	for (size_t i = 0; i < 2 * ARRAY_LENGTH(keys); i++) {
		struct store_shape shape = {LAYOUT_PLAIN | LAYOUT_ANY_STORE, i % 2};
		SCOPED_VALUE(listing_deinit) struct listing paths = {0};
		keys[i / 2].id.name = name;
		error_destroy(store_keys_to_read(shape, &keys[i / 2], &paths));
		error_destroy(store_keys_to_write(shape, &keys[i / 2], false, &paths));
		require_inside(&paths);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes rest = bytes_of(data, size);
	struct bytes text = text_split(&rest, '\n');
	SCOPED_VALUE(symbol_path_deinit) struct symbol_path path = {0};
	error_destroy(symbol_path_append(&path, text));
	error_destroy(symbol_path_append_debuginfod(&path, text));
	for (size_t i = 0; i < path.places.count; i++) {
		const struct place *place = &path.places.items[i];
		if (place->chain_start > i ||
		    (place_is_remote(place) && strpbrk(place->name, "?@=")))
			abort();
	}
	SCOPED_VALUE(buffer_deinit) struct buffer location = {0};
	error_destroy(file_pointer_parse(bytes_of(data, size), &location));
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	buffer_append(&name, rest);
	if (rest.size)
		make_keys(buffer_string(&name));
	return 0;
}
