#include "symbols/pdb/annotations.h"
#include "tests/unit/unit.h"

static void expect_rows(struct bytes program, const char *wanted)
{
	SCOPED_VALUE(vector_deinit) pdb_lines rows = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	struct pdb_line origin = {.start = 1000, .file = 1, .line = 50};
	assert_ok(annotations_decode(cursor_over(program), origin, &rows));
	VECTOR_FOR_EACH(row, &rows) {
		if (row->end > row->start)
			buffer_printf(&text, "%d-%d %u:%u;", (int)row->start, (int)row->end,
				      row->file, row->line);
	}
	assert_string_equal(buffer_string(&text), wanted);
}

static void a_row_ends_at_the_next_or_by_its_length(void **state)
{
	expect_rows(BYTES_LITERAL("\x03\x02"
				  "\x0b\x44"
				  "\x04\x03"
				  "\x03\x01"
				  "\x04\x01"),
		    "1002-1006 1:50;1006-1009 1:52;1010-1011 1:52;");
}

static void a_combined_length_does_not_advance(void **state)
{
	expect_rows(BYTES_LITERAL("\x0c\x04\x02"
				  "\x0c\x01\x08"),
		    "1002-1006 1:50;1010-1011 1:50;");
}

static void operands_are_big_endian_with_a_low_sign(void **state)
{
	expect_rows(BYTES_LITERAL("\x05\x18"
				  "\x06\x07"
				  "\x0c\x81\x01\xc0\x01\x00\x00"),
		    "66536-66793 24:47;");
}

static void rows_that_cannot_be_placed_are_dropped(void **state)
{
	expect_rows(BYTES_LITERAL("\x03\x02"), "");
	expect_rows(BYTES_LITERAL("\x0c\x04\x02"
				  "\x02\x01"
				  "\x0c\x04\x02"),
		    "1002-1006 1:50;");
	expect_rows(BYTES_LITERAL("\x0c\x04\x81"), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_row_ends_at_the_next_or_by_its_length),
		cmocka_unit_test(a_combined_length_does_not_advance),
		cmocka_unit_test(operands_are_big_endian_with_a_low_sign),
		cmocka_unit_test(rows_that_cannot_be_placed_are_dropped),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
