#include "symbols/breakpad/breakpad.h"
#include "tests/unit/unit.h"

#define MODULE_LINE "MODULE Linux x86_64 0403020106050807090A0B0C0D0E0F100 lib a.so\n"

static const char symbols[] = MODULE_LINE "FILE 1 a.c\r\n"
					  "FILE 900 b.h\n"
					  "INLINE_ORIGIN 0 middle()\n"
					  "INLINE_ORIGIN 1 inner(int, int)\n"
					  "FUNC 1000 40 0 outer\n"
					  "INLINE 0 7 1 0 1010 8 1020 8\n"
					  "INLINE 1 21 900 1 1024 2\n"
					  "INLINE 0 9 1 1030 4\n"
					  "1000 10 5 1\n"
					  "1010 30 30 900\n"
					  "FUNC m 1080 8 0 shared\n"
					  "PUBLIC 1000 0 _outer\n"
					  "PUBLIC 1060 0 bare\n"
					  "STACK CFI INIT 1000 40 .cfa: $rsp 8 +\n";

// Frames are innermost first; `?` marks an ambiguous one and `!` a warning.
static void expect(const char *file, uint64_t address, const char *wanted)
{
	for (int whole = 0; whole <= 1; whole++) {
		SCOPED(index_builder_destroy) struct index_builder *builder = NULL;
		SCOPED(index_destroy) struct index *index = NULL;
		SCOPED_VALUE(buffer_deinit) struct buffer written = {0};
		SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
		SCOPED_VALUE(vector_deinit) source_frames frames = {0};
		struct index_info info = {0};
		assert_ok(index_builder_create(
			(struct wanted_addresses){whole ? NULL : &address, 1}, &builder));
		assert_ok(breakpad_index(bytes_of_string(file), builder, &info));
		assert_ok(index_builder_finish(builder, &info, &written));
		assert_ok(index_open(buffer_bytes(&written), &index));
		assert_ok(index_lookup(index, address, &frames));
		VECTOR_FOR_EACH(frame, &frames)
			buffer_printf(&text, "%.*s%s %.*s:%u;", BYTES_FORMAT(frame->function),
				      frame->ambiguous ? "?" : "", BYTES_FORMAT(frame->file),
				      frame->line);
		buffer_append_string(&text, info.warning ? "!" : "");
		assert_string_equal(buffer_string(&text), wanted);
	}
}

static void inlined_calls_nest(void **state)
{
	expect(symbols, 0x1000, "outer a.c:5;");
	expect(symbols, 0x1017, "middle() b.h:30;outer a.c:7;");
	expect(symbols, 0x1018, "outer b.h:30;");
	expect(symbols, 0x1025, "inner(int, int) b.h:30;middle() b.h:21;outer a.c:7;");
}

// As Mozilla's dump_syms writes them: by address, with one record for the calls of c().
static void a_parent_is_found_by_address_and_not_by_order(void **state)
{
	static const char sorted[] = MODULE_LINE "INLINE_ORIGIN 0 a\n"
						 "INLINE_ORIGIN 1 b\n"
						 "INLINE_ORIGIN 2 c\n"
						 "INLINE_ORIGIN 3 d\n"
						 "FUNC 10 40 0 f\n"
						 "INLINE 0 1 0 0 10 8 30 8\n"
						 "INLINE 1 3 0 2 14 8 30 4\n"
						 "INLINE 0 2 0 1 18 8\n"
						 "INLINE 2 4 0 3 30 2 40 2\n"
						 "INLINE 1 5 0 3 34 4\n";
	expect(sorted, 0x17, "c :0;a :3;f :1;");
	expect(sorted, 0x18, "c :0;b :3;f :2;");
	expect(sorted, 0x30, "d :0;c :4;a :3;f :1;");
	expect(sorted, 0x34, "d :0;a :5;f :1;");
	expect(sorted, 0x40, "f :0;");
}

static void calls_that_all_overlap_are_refused(void **state)
{
	SCOPED_VALUE(buffer_deinit) struct buffer file = {0};
	buffer_append_string(&file, MODULE_LINE "FUNC 0 1000 0 f\n");
	for (unsigned i = 0; i < 200; i++)
		buffer_printf(&file, "INLINE 0 %u 0 0 %x 1\nINLINE %u 1 0 0 0 1000\n", i, i, i + 1);
	SCOPED(index_builder_destroy) struct index_builder *builder = NULL;
	assert_ok(index_builder_create((struct wanted_addresses){0}, &builder));
	assert_fails(breakpad_index(buffer_bytes(&file), builder, &(struct index_info){0}),
		     ERROR_LIMIT);
}

static void the_older_inline_record_has_no_file(void **state)
{
	expect(symbols, 0x1030, "inner(int, int) b.h:30;outer :9;");
}

static void a_public_ends_at_a_function(void **state)
{
	expect(symbols, 0x1040, "");
	expect(symbols, 0x107f, "bare :0;");
	expect(symbols, 0x1080, "shared? :0;");
	expect(symbols, 0x1088, "");
}

static void bad_lines_are_skipped_with_a_warning(void **state)
{
	expect(MODULE_LINE "FUNC 10 8 0 f\nINLINE x 1 1 1 10 8\n10 8 4 1\n", 0x10, "f :4;!");
	expect(MODULE_LINE "FUNC 10 8 0 f\nFUNC 1x 8 0 g\n10 8 4 1\n", 0x10, "f :0;!");
	expect(MODULE_LINE "FUNC 10 ffffffffffffffff 0 f\n", 0x10, "!");
}

static void a_cut_build_id_matches_only_without_a_code_id(void **state)
{
	uint8_t id[20] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20};
	struct identity right = identity_of_build_id(bytes_of(id, sizeof(id)));
	id[19]++;
	struct identity near = identity_of_build_id(bytes_of(id, sizeof(id)));
	id[0]++;
	struct identity wrong = identity_of_build_id(bytes_of(id, sizeof(id)));

	struct breakpad_module module;
	assert_ok(breakpad_module(BYTES_LITERAL(MODULE_LINE), &module));
	assert_true(bytes_is(module.name, "lib a.so"));
	assert_true(breakpad_matches(&module, &right));
	assert_false(breakpad_matches(&module, &wrong));
	assert_ok(breakpad_module(
		BYTES_LITERAL(MODULE_LINE
			      "INFO CODE_ID 0102030405060708090A0B0C0D0E0F1011121314\n"),
		&module));
	assert_true(breakpad_matches(&module, &right));
	assert_false(breakpad_matches(&module, &near));
}

static void a_windows_module_has_its_pdbs_identity(void **state)
{
	struct breakpad_module module;
	SCOPED_VALUE(buffer_deinit) struct buffer key = {0};
	assert_ok(breakpad_module(
		BYTES_LITERAL("MODULE windows x86 00112233445566778899AABBCCDDEEFF1a a.pdb\r\n"),
		&module));
	identity_append_key(&key, &module.id);
	assert_string_equal(buffer_string(&key), "00112233445566778899AABBCCDDEEFF1A");
	assert_fails(breakpad_module(BYTES_LITERAL("MODULE windows x86 0011 a.pdb"), &module),
		     ERROR_DAMAGED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(inlined_calls_nest),
		cmocka_unit_test(a_parent_is_found_by_address_and_not_by_order),
		cmocka_unit_test(calls_that_all_overlap_are_refused),
		cmocka_unit_test(the_older_inline_record_has_no_file),
		cmocka_unit_test(a_public_ends_at_a_function),
		cmocka_unit_test(bad_lines_are_skipped_with_a_warning),
		cmocka_unit_test(a_cut_build_id_matches_only_without_a_code_id),
		cmocka_unit_test(a_windows_module_has_its_pdbs_identity),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
