#include "symbols/dwarf/line_program.h"
#include "tests/unit/index_check.h"

// clang-format off
static const uint8_t section[] = {
	110, 0, 0, 0, 5, 0, 8, 0, 52, 0, 0, 0,    // length, version, sizes, header length
	4, 1, 1, 251, 14, 13,                     // 4-byte instructions; line base -5, range 14
	0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1,       // operand counts
	1, 1, 8, 2, '/', 's', 0, 'i', 'n', 'c', 0, // directories
	2, 1, 8, 2, 11, 3,                        // files, with directory numbers
	'a', '.', 'c', 0, 0,
	'b', '.', 'h', 0, 1,
	'/', 'c', '.', 'h', 0, 1, 0,              // and a byte of padding

	0, 9, 2, 0, 0, 0, 0, 0, 0, 0, 0,          // a discarded function at 0
	1, 2, 0x80, 0x20, 0, 1, 1,                // that would reach 0x4000

	0, 9, 2, 0, 0x10, 0, 0, 0, 0, 0, 0,       // address 0x1000
	3, 9, 1,                                  // line 10 of the default file, 1
	4, 0, 13 + 14 * 2 + 5 + 1,                // 0x1008: file 0, line 11
	5, 7, 3, 0x7d, 1,                         // the same address again: line 8
	4, 2, 8, 1,                               // 17 instructions on, 0x104c: file 2
	9, 4, 0, 0, 1, 1,                         // ends at 0x1050
};
// clang-format on

static struct symfold_error *read_program(struct bytes content, struct index_builder *builder)
{
	struct debug_sections sections = {.of[DEBUG_LINE] = content};
	intervals code = {&(struct interval){0x1000, 0x2000}, 1};
	SCOPED_VALUE(line_program_deinit) struct line_program program = {0};
	TRY(line_program_open(&program, &sections, 0, BYTES_LITERAL("/s"), builder));
	return line_program_run(&program, &code);
}

static void fill(struct index_builder *builder)
{
	assert_ok(index_builder_add_symbol(
		builder, &(struct index_symbol){BYTES_LITERAL("f"), 0x1000, 0x100}));
	assert_ok(read_program(bytes_of(section, sizeof(section)), builder));
}

static void a_sequence_starts_in_file_one(void **state)
{
	expect_frames(fill, 0x1007, "f /s/inc/b.h:10;");
}

static void the_last_row_at_an_address_wins(void **state)
{
	expect_frames(fill, 0x1008, "f /s/a.c:8;");
	expect_frames(fill, 0x104b, "f /s/a.c:8;");
}

static void an_absolute_name_needs_no_directory(void **state)
{
	expect_frames(fill, 0x104c, "f /c.h:8;");
}

static void discarded_code_gives_no_lines(void **state)
{
	expect_frames(fill, 0x1050, "f :0;");
}

static void every_cut_program_is_rejected(void **state)
{
	SCOPED(index_builder_destroy) struct index_builder *builder = NULL;
	assert_ok(index_builder_create((struct wanted_addresses){0}, &builder));
	for (size_t size = 0; size < sizeof(section); size++)
		assert_fails(read_program(bytes_of(section, size), builder), ERROR_TRUNCATED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sequence_starts_in_file_one),
		cmocka_unit_test(the_last_row_at_an_address_wins),
		cmocka_unit_test(an_absolute_name_needs_no_directory),
		cmocka_unit_test(discarded_code_gives_no_lines),
		cmocka_unit_test(every_cut_program_is_rejected),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
