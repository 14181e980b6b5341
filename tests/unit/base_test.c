#include "base/lookahead.h"
#include "base/map.h"
#include "base/range_map.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "tests/unit/unit.h"

static void ranges_agree_with_a_plain_array(void **state)
{
	enum { SPACE = 20000 };
	static uint32_t owners[SPACE];
	SCOPED_VALUE(range_map_deinit) struct range_map map = {0};
	uint64_t seed = 1;
	for (uint32_t step = 1; step < 6000; step++) {
		uint64_t start = unit_random(&seed) % SPACE;
		uint64_t length = unit_random(&seed) % (step % 500 ? 8 : 4000);
		uint64_t end = MIN_OF(start + length, SPACE);
		uint32_t owner = step % 5 ? step : 0;
		assert_ok(owner ? range_map_set(&map, (struct range){start, end, owner})
				: range_map_clear(&map, start, end));
		for (uint64_t address = start; address < end; address++)
			owners[address] = owner;
	}
	for (uint64_t address = 0; address < SPACE; address++) {
		const struct range *range = range_map_find(&map, address);
		assert_int_equal(range ? range->value : 0, owners[address]);
	}
}

static void a_map_survives_removals(void **state)
{
	enum { KEYS = 500 };
	uint64_t values[KEYS] = {0}, seed = 2;
	SCOPED_VALUE(map_deinit) struct map map = {0};
	for (uint64_t step = 1; step < 20000; step++) {
		uint64_t key = unit_random(&seed) % KEYS;
		const uint64_t *found = map_find(&map, key);
		assert_int_equal(found ? *found : 0, values[key]);
		values[key] = step % 3 ? step : 0;
		if (values[key])
			assert_ok(map_set(&map, key, step));
		else
			map_remove(&map, key);
	}
}

static void equal_strings_share_an_id(void **state)
{
	SCOPED_VALUE(string_pool_deinit) struct string_pool pool = {0};
	uint32_t first, longer, again;
	assert_ok(string_pool_intern(&pool, BYTES_LITERAL("a"), &first));
	assert_ok(string_pool_intern(&pool, BYTES_LITERAL("a\0"), &longer));
	assert_ok(string_pool_intern(&pool, BYTES_LITERAL("a"), &again));
	assert_int_equal(again, first);
	assert_int_not_equal(longer, first);
	assert_int_equal(string_pool_find(&pool, BYTES_LITERAL("")), 0);
	assert_int_equal(string_pool_find(&pool, BYTES_LITERAL("b")), NO_ID);
}

static void cleaning_replaces_controls_and_bad_utf8(void **state)
{
#define BAD TEXT_REPLACEMENT
	static const char *const cases[][2] = {
		{"größe 𝄞", "größe 𝄞"},
		{"a\033[2J\177", "a" BAD "[2J" BAD},
		{"\xc0\xaf", BAD BAD},
		{"\xed\xa0\x80", BAD BAD BAD},
		{"cut \xe2\x82", "cut " BAD BAD},
		{"\xc2\x9b", BAD},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		SCOPED_VALUE(buffer_deinit) struct buffer clean = {0};
		text_append_clean(&clean, bytes_of_string(cases[i][0]));
		assert_string_equal(buffer_string(&clean), cases[i][1]);
	}
}

static void scaled_numbers_are_exact(void **state)
{
	static const struct {
		const char *text;
		uint64_t value;
	} sound[] = {{"12", 12000},	{"0.25", 250},
		     {".0005", 1},	{"7.", 7000},
		     {"1e+3", 1000000}, {"15E-4", 2},
		     {"1e-9", 0},	{"9007199254740.993", 9007199254740993}};
	static const char *const unsound[] = {"", ".", "-1", "1.2.3", "1e", "e3", "1e999", "1 "};
	unsigned __int128 value;
	for (size_t i = 0; i < ARRAY_LENGTH(sound); i++) {
		assert_true(text_parse_scaled(bytes_of_string(sound[i].text), 3, &value));
		assert_true(value == sound[i].value);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(unsound); i++)
		assert_false(text_parse_scaled(bytes_of_string(unsound[i]), 3, &value));
}

static void sizes_are_shown_in_a_fitting_unit(void **state)
{
	assert_string_equal(text_of_size(512).string, "0.5 KiB");
	assert_string_equal(text_of_size(3 << 19).string, "1.5 MiB");
	assert_string_equal(text_of_size(UINT64_MAX).string, "17592186044416.0 MiB");
}

enum { SLOTS = 7, FAILING_NUMBER = 500 };

static struct symfold_error *square(void *context, size_t slot)
{
	uint64_t *number = (uint64_t *)context + slot;
	if (*number == FAILING_NUMBER)
		return error_create(ERROR_DAMAGED, "no square");
	*number *= *number;
	return NULL;
}

static void a_lookahead_gives_slots_and_errors_back_in_order(void **state)
{
	for (unsigned jobs = 1; jobs <= 16; jobs *= 4) {
		uint64_t numbers[SLOTS], submitted = 0;
		struct lookahead *lookahead;
		assert_null(lookahead_create(jobs, SLOTS, square, numbers, &lookahead));
		for (uint64_t expected = 0; expected < 1000; expected++) {
			uint32_t slot;
			while ((slot = lookahead_free_slot(lookahead)) != NO_ID) {
				numbers[slot] = submitted++;
				lookahead_submit(lookahead);
			}
			assert_int_equal(lookahead_pending(lookahead), SLOTS);
			SCOPED(error_destroy)
			struct symfold_error *err = lookahead_take(lookahead, &slot);
			assert_int_equal(err != NULL, expected == FAILING_NUMBER);
			assert_int_equal(numbers[slot], err ? expected : expected * expected);
		}
		lookahead_destroy(lookahead);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranges_agree_with_a_plain_array),
		cmocka_unit_test(a_map_survives_removals),
		cmocka_unit_test(equal_strings_share_an_id),
		cmocka_unit_test(cleaning_replaces_controls_and_bad_utf8),
		cmocka_unit_test(scaled_numbers_are_exact),
		cmocka_unit_test(sizes_are_shown_in_a_fitting_unit),
		cmocka_unit_test(a_lookahead_gives_slots_and_errors_back_in_order),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
