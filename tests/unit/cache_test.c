#include "cache/cache.h"

#include <ftw.h>
#include <stdio.h>

#include "base/file.h"
#include "base/workers.h"
#include "cache/inventory.h"
#include "unit.h"

static const uint8_t guid[GUID_BYTES] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

static int open_cache(void **state)
{
	char directory[] = "/tmp/symfold-test-XXXXXX";
	struct cache *cache;
	assert_non_null(mkdtemp(directory));
	assert_ok(cache_open(directory, CACHE_ORIGIN_LOOKUP, &cache));
	*state = cache;
	return 0;
}

static int remove_path(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static int remove_cache(void **state)
{
	int result = nftw(cache_directory(*state), remove_path, 4, FTW_DEPTH | FTW_PHYS);
	cache_destroy(*state);
	return result;
}

static bool holds(const struct cache *cache, struct cache_key key, const char *text)
{
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	return cache_read(cache, &key, NULL, &content) && bytes_is(content, text);
}

// These names are a promise. The checksum is XXH3-128 of no bytes.
static void names_on_disk_never_change(void **state)
{
#define EMPTY "0.99aa06d3014798d86001c324468d497f"
	const struct {
		struct cache_key key;
		const char *path;
	} cases[] = {
		{{CACHE_DEBUG_FILE, identity_of_build_id(bytes_of(guid, 7))},
		 "elf/0102030405060700/debug." EMPTY},
		{{CACHE_PDB, identity_of_pdb(guid, 10, "..\\..\\A b+.pdb")},
		 "pdb/0403020106050807090A0B0C0D0E0F10A/pdb." EMPTY ".A%20b+.pdb"},
		{{CACHE_INDEX, identity_of_pe(0xab, 0xc000, "A.dll"), "1"},
		 "pe/000000ABc000-a.dll/index-1." EMPTY},
		{cache_key_of_trace(CACHE_MANIFEST, (struct hash128){2, 1}, NULL),
		 "trace/00000000000000010000000000000002/manifest." EMPTY},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_ok(cache_add_bytes(*state, &cases[i].key, BYTES_LITERAL(""), NULL));
	SCOPED_VALUE(inventory_deinit) struct inventory inventory = {0};
	assert_ok(inventory_take(*state, &inventory));
	assert_int_equal(inventory.files.count, ARRAY_LENGTH(cases));
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		assert_string_equal(inventory.files.items[i].relative_path, cases[i].path);
		assert_true(identity_equal(&inventory.files.items[i].entry.id, &cases[i].key.id));
	}
}

static void only_the_spelling_that_we_write_is_an_entry(void **state)
{
	static const char *const paths[] = {
		"elf/01020304/debug." EMPTY "/", "elf/01020304/debug." EMPTY ".%2E%2E%2Fx",
		"elf/0102030A/debug." EMPTY,	 "elf/010203/debug." EMPTY,
		"elf/01020304/pdb." EMPTY,	 "elf/01020304/debug.0" EMPTY,
		"../01020304/debug." EMPTY,	 "elf/../debug." EMPTY,
		"trace/01020304/debug." EMPTY,	 "pe/000000ABc000-../pe." EMPTY,
		"elf/01020304/index-a/b." EMPTY, "elf/01020304/notes.txt",
	};
	struct cache_entry entry;
	assert_ok(cache_entry_parse(BYTES_LITERAL("elf/01020304/debug." EMPTY), &entry));
	for (size_t i = 0; i < ARRAY_LENGTH(paths); i++)
		assert_fails(cache_entry_parse(bytes_of_string(paths[i]), &entry), ERROR_DAMAGED);
}

static void padding_and_labels_are_not_part_of_a_key(void **state)
{
	uint8_t padded[20] = {1, 2, 3, 4, 5, 6, 7, 8};
	struct cache_key key = {CACHE_BINARY, identity_of_build_id(bytes_of(guid, 8))};
	key.id.name = "a.so";
	assert_ok(cache_add_bytes(*state, &key, BYTES_LITERAL("x"), NULL));
	key.id = identity_of_build_id(bytes_of(padded, sizeof(padded)));
	assert_true(holds(*state, key, "x"));

	struct cache_key image = {CACHE_PE, identity_of_pe(1, 2, "a.dll")};
	assert_ok(cache_add_bytes(*state, &image, BYTES_LITERAL("a"), NULL));
	image.id.name = "A.DLL";
	assert_true(holds(*state, image, "a"));
	image.id.name = "b.dll";
	assert_false(cache_find(*state, &image, NULL));
}

static void a_damaged_entry_is_noticed_and_replaced(void **state)
{
	struct cache_key key = {CACHE_PDB, identity_of_pdb(guid, 1, "a.pdb")};
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	assert_ok(cache_add_bytes(*state, &key, BYTES_LITERAL("sound"), &path));
	assert_int_equal(truncate(buffer_string(&path), 2), 0);
	assert_false(cache_find(*state, &key, NULL));
	assert_int_equal(truncate(buffer_string(&path), 5), 0);
	assert_false(holds(*state, key, "sound"));
	assert_int_not_equal(access(buffer_string(&path), F_OK), 0);
	assert_ok(cache_add_bytes(*state, &key, BYTES_LITERAL("sound"), NULL));
	assert_true(holds(*state, key, "sound"));
}

static void a_file_that_changes_while_it_is_copied_is_not_stored(void **state)
{
	struct cache_key key = {CACHE_PDB, identity_of_pdb(guid, 1, "a.pdb")};
	SCOPED_VALUE(fd_close) int fd = -1;
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	struct file_version version;
	assert_ok(file_create_temporary(&fd));
	assert_ok(file_write(fd, BYTES_LITERAL("sound")));
	assert_ok(file_version_take(fd, &version));
	assert_ok(file_map(fd, &content));
	assert_ok(cache_add_file(*state, &key, content, &version, NULL));
	assert_int_equal(pwrite(fd, "another", 7, 0), 7);
	assert_fails(cache_add_file(*state, &key, content, &version, NULL), ERROR_DAMAGED);
	assert_true(holds(*state, key, "sound"));
}

static struct symfold_error *add_number(void *cache, size_t number)
{
	struct cache_key key = {CACHE_INDEX, identity_of_pdb(guid, 1, NULL)};
	return cache_add_bytes(cache, &key, bytes_of(&number, sizeof(number)), NULL);
}

static void racing_writers_leave_an_entry_and_the_next_leaves_one(void **state)
{
	struct cache_key key = {CACHE_INDEX, identity_of_pdb(guid, 1, NULL)};
	assert_ok(workers_run(8, 400, add_number, *state));
	assert_true(cache_find(*state, &key, NULL));
	assert_ok(cache_add_bytes(*state, &key, BYTES_LITERAL("last"), NULL));
	assert_true(holds(*state, key, "last"));
	SCOPED_VALUE(inventory_deinit) struct inventory inventory = {0};
	assert_ok(inventory_take(*state, &inventory));
	assert_int_equal(inventory.files.count, 1);
}

#define CACHE_TEST(name) cmocka_unit_test_setup_teardown(name, open_cache, remove_cache)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CACHE_TEST(names_on_disk_never_change),
		CACHE_TEST(only_the_spelling_that_we_write_is_an_entry),
		CACHE_TEST(padding_and_labels_are_not_part_of_a_key),
		CACHE_TEST(a_damaged_entry_is_noticed_and_replaced),
		CACHE_TEST(a_file_that_changes_while_it_is_copied_is_not_stored),
		CACHE_TEST(racing_writers_leave_an_entry_and_the_next_leaves_one),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
