#include "read/jfr/encoding.h"
#include "tests/unit/unit.h"

// With many high bytes, integers of nine bytes are common, and lie across windows too.
static void skipping_integers_ends_where_reading_them_does(void **state)
{
	uint8_t data[400];
	uint64_t seed = 1;
	for (unsigned trial = 0; trial < 5000; trial++) {
		for (size_t i = 0; i < sizeof(data); i++)
			data[i] = unit_random(&seed) % 10 < trial % 11 ? 0x81 : 0x01;
		struct cursor skipped = cursor_over(bytes_of(data, sizeof(data))), read = skipped;
		size_t count = unit_random(&seed) % 120;
		jfr_skip_integers(&skipped, count);
		while (count--)
			jfr_read_integer(&read);
		assert_int_equal(cursor_failed(&skipped), cursor_failed(&read));
		assert_int_equal(cursor_left(&skipped), cursor_left(&read));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(skipping_integers_ends_where_reading_them_does),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
