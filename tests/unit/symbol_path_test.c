#include "cache/s3.h"
#include "cache/server.h"
#include "cache/store_key.h"
#include "cache/symbol_path.h"
#include "unit.h"

static const uint8_t guid[GUID_BYTES] = {0xf6, 0x72, 0x7b, 0x49, 0x0a, 0x39, 0xfc, 0x44,
					 0x87, 0x8e, 0x5a, 0x2d, 0x63, 0xb6, 0xcc, 0x4b};

// Each place as `TRANSPORT:LAYOUTS:CHAIN_START:LOCATION`, and `+` if it caches later hits.
static void assert_places(const struct symbol_path *path, const char *expected)
{
	static const char *const transports[] = {"own", "disk", "http", "s3"};
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	VECTOR_FOR_EACH(place, &path->places)
		buffer_printf(&text, "%s%s:%u:%zu:%s%s", buffer_size(&text) ? " " : "",
			      transports[place->transport], place->layouts, place->chain_start,
			      place->location ?: "", place->caches_later_hits ? "+" : "");
	assert_string_equal(buffer_string(&text), expected);
}

static void the_grammar_gives_places_in_order(void **state)
{
	static const char *const cases[][2] = {
		{" /a/ ;;b", "disk:15:0:/a disk:15:1:b"},
		{"SRV*/a*/b*HTTPS://h/s/", "disk:14:0:/a disk:14:0:/b http:2:0:https://h/s"},
		{"x;symsrv*symsrv.dll**http://h", "disk:15:0:x own:14:1: http:2:1:http://h"},
		{"srv*C:\\symbols*http://h:80", "own:14:0: http:2:0:http://h:80"},
		{"srv*/a*", "disk:14:0:/a own:14:0:"},
		{"cache*;cache*/c", "own:14:0:+ disk:14:1:/c+"},
		{"debuginfod*http://[::1]:8;breakpad*http://b",
		 "http:4:0:http://[::1]:8 http:8:1:http://b"},
		{"s3://bucket/p;file:///a%20b", "s3:14:0:s3://bucket/p disk:14:1:/a b"},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		SCOPED_VALUE(symbol_path_deinit) struct symbol_path path = {0};
		assert_ok(symbol_path_append(&path, bytes_of_string(cases[i][0])));
		assert_places(&path, cases[i][1]);
	}
}

static void debuginfod_urls_are_separated_by_spaces(void **state)
{
	SCOPED_VALUE(symbol_path_deinit) struct symbol_path path = {0};
	assert_ok(symbol_path_append_debuginfod(
		&path, BYTES_LITERAL("ima:ignore https://a/buildid/  b:8002 file:///c")));
	assert_places(&path, "http:4:0:https://a http:4:1:http://b:8002 disk:4:2:/c");
}

static void secrets_are_kept_apart_from_the_location(void **state)
{
	SCOPED_VALUE(symbol_path_deinit) struct symbol_path path = {0};
	assert_ok(symbol_path_append(&path, BYTES_LITERAL("srv*https://me:p@ss@h/s/?sig=1")));
	assert_places(&path, "http:2:0:https://h/s");
	assert_string_equal(path.places.items[0].user_info, "me:p@ss");
	assert_string_equal(path.places.items[0].query, "sig=1");
}

static void a_malformed_element_is_dropped_and_never_quoted(void **state)
{
	static const char *const cases[] = {
		"secret*/a;/b",	   "srv*http://secret*/a;/b", "cache*http://secret;/b",
		"ftp://secret;/b", "http://me:secret/x@h;/b", "srv*/a*http://;/b",
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		SCOPED_VALUE(symbol_path_deinit) struct symbol_path path = {0};
		SCOPED(error_destroy)
		struct symfold_error *err = symbol_path_append(&path, bytes_of_string(cases[i]));
		assert_true(error_is(err, ERROR_USAGE));
		assert_null(strstr(error_message(err), "secret"));
		assert_places(&path, "disk:15:0:/b");
	}
}

static bool has_key(struct store_shape shape, struct cache_key key, const char *wanted)
{
	SCOPED_VALUE(listing_deinit) struct listing keys = {0};
	assert_ok(store_keys_to_read(shape, &key, &keys));
	VECTOR_FOR_EACH(name, &keys.names) {
		if (!wanted || !strcmp(*name, wanted))
			return true;
	}
	return false;
}

static void windows_keys_come_in_every_spelling(void **state)
{
	struct store_shape flat = {LAYOUT_ANY_STORE}, tiered = {LAYOUT_SYMSRV, true};
	struct cache_key pdb = {CACHE_PDB, identity_of_pdb(guid, 26, "C:\\out\\Foo.pdb")};
	assert_true(has_key(flat, pdb, "Foo.pdb/497B72F6390A44FC878E5A2D63B6CC4B1a/Foo.pdb"));
	assert_true(has_key(flat, pdb, "Foo.pdb/497B72F6390A44FC878E5A2D63B6CC4B1A/Foo.pd_"));
	assert_true(has_key(flat, pdb, "foo.pdb/497b72f6390a44fc878e5a2d63b6cc4b1a/file.ptr"));
	assert_true(has_key(tiered, pdb, "fo/foo.pdb/497b72f6390a44fc878e5a2d63b6cc4b1A/foo.pdb"));
	pdb.kind = CACHE_BREAKPAD;
	assert_true(has_key(flat, pdb, "Foo.pdb/497B72F6390A44FC878E5A2D63B6CC4B1a/Foo.sym"));
	struct cache_key pe = {CACHE_PE, identity_of_pe(0x42d574e, 0xc2000, "Foo.exe")};
	assert_true(has_key(flat, pe, "foo.exe/042D574Ec2000/foo.exe"));
	assert_true(has_key(flat, pe, "Foo.exe/042D574EC2000/Foo.exe"));
}

static void a_short_build_id_is_padded_only_where_the_layout_wants_it(void **state)
{
	uint8_t padded[20] = {1, 2, 3, 4, 5, 6, 7, 0xab};
	struct store_shape shape = {LAYOUT_ANY_STORE};
	for (size_t size = 8; size <= 20; size += 12) {
		struct cache_key key = {CACHE_DEBUG_FILE,
					identity_of_build_id(bytes_of(padded, size))};
		key.id.name = "a.so";
		assert_true(has_key(shape, key, "buildid/01020304050607ab/debuginfo"));
		assert_true(has_key(
			shape, key,
			"_.debug/elf-buildid-sym-01020304050607ab000000000000000000000000/_.debug"));
		key.kind = CACHE_BREAKPAD;
		assert_true(has_key(shape, key, "a.so/040302010605AB0700000000000000000/a.so.sym"));
	}
}

static void a_name_that_could_leave_the_store_has_no_key(void **state)
{
	static const char *const names[] = {"..", "a/..", "a\\.", "a/", "", "a\n.pdb", NULL};
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		struct cache_key key = {CACHE_PDB, identity_of_pdb(guid, 1, names[i])};
		assert_false(
			has_key((struct store_shape){LAYOUT_PLAIN | LAYOUT_ANY_STORE}, key, NULL));
	}
	struct cache_key dots = {CACHE_PDB, identity_of_pdb(guid, 1, "..a.pdb")};
	assert_false(has_key((struct store_shape){LAYOUT_SYMSRV, true}, dots, NULL));
}

static void assert_s3_url(const char *location, const char *expected)
{
	SCOPED_VALUE(endpoint_deinit) struct endpoint endpoint = {0};
	assert_ok(s3_configure(location, &endpoint));
	assert_string_equal(endpoint.url, expected);
	assert_string_equal(endpoint.s3_keys.region, "eu-west-1");
	assert_string_equal(endpoint.s3_keys.session_token, "token");
}

// This only builds URLs; it sends nothing.
static void s3_urls_follow_the_environment(void **state)
{
	clearenv();
	setenv("AWS_REGION", "eu-west-1", 1);
	setenv("AWS_ACCESS_KEY_ID", "id", 1);
	setenv("AWS_SECRET_ACCESS_KEY", "key", 1);
	setenv("AWS_SESSION_TOKEN", "token", 1);
	assert_s3_url("s3://b/c++/d", "https://b.s3.eu-west-1.amazonaws.com/c%2B%2B/d");
	assert_s3_url("s3://b.c", "https://s3.eu-west-1.amazonaws.com/b.c");
	setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9/", 1);
	assert_s3_url("s3://b/c", "http://127.0.0.1:9/b/c");
}

static void only_nugets_refusal_is_a_miss(void **state)
{
	assert_true(http_refusal_is_miss("https://symbols.nuget.org:443", BYTES_LITERAL("")));
	assert_false(http_refusal_is_miss("https://nuget.org.example:443", BYTES_LITERAL("")));
	assert_false(http_refusal_is_miss("https://h:443", BYTES_LITERAL("Forbidden")));
}

static void waits_between_attempts_vary_and_grow(void **state)
{
	int64_t least_ms = INT64_MAX, most_ms = 0;
	for (int i = 0; i < 200; i++) {
		int64_t wait_ms = server_backoff_ms(0);
		least_ms = MIN_OF(least_ms, wait_ms);
		most_ms = MAX_OF(most_ms, wait_ms);
		assert_in_range(server_backoff_ms(2), 400, 1199);
	}
	assert_in_range(least_ms, 100, 150);
	assert_in_range(most_ms, 250, 299);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_grammar_gives_places_in_order),
		cmocka_unit_test(debuginfod_urls_are_separated_by_spaces),
		cmocka_unit_test(secrets_are_kept_apart_from_the_location),
		cmocka_unit_test(a_malformed_element_is_dropped_and_never_quoted),
		cmocka_unit_test(windows_keys_come_in_every_spelling),
		cmocka_unit_test(a_short_build_id_is_padded_only_where_the_layout_wants_it),
		cmocka_unit_test(a_name_that_could_leave_the_store_has_no_key),
		cmocka_unit_test(s3_urls_follow_the_environment),
		cmocka_unit_test(only_nugets_refusal_is_a_miss),
		cmocka_unit_test(waits_between_attempts_vary_and_grow),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
