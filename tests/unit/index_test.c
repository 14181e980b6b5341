#include "base/file.h"
#include "symbols/index/intervals.h"
#include "symbols/index/layout.h"
#include "tests/unit/index_check.h"

static uint32_t string(struct index_builder *builder, const char *text)
{
	uint32_t id = 0;
	assert_ok(index_builder_string(builder, bytes_of_string(text), &id));
	return id;
}

static uint32_t add_scope(struct index_builder *builder, uint32_t parent, const char *name,
			  uint32_t call_line, uint64_t start, uint64_t end)
{
	uint32_t id = 0;
	struct index_scope scope = {parent, string(builder, name), string(builder, "a.c"),
				    call_line};
	assert_ok(index_builder_scope(builder, scope, &id));
	assert_ok(index_builder_add_range(builder, id, start, end));
	return id;
}

static void add_symbol(struct index_builder *builder, const char *name, uint64_t start,
		       uint64_t size, uint32_t rank)
{
	struct index_symbol symbol = {bytes_of_string(name), start, size, 900, rank};
	assert_ok(index_builder_add_symbol(builder, &symbol));
}

static void fill(struct index_builder *builder)
{
	uint32_t outer = add_scope(builder, NO_ID, "outer", 0, 100, 200);
	uint32_t middle = add_scope(builder, outer, "middle", 7, 120, 220);
	add_scope(builder, middle, "inner", 8, 130, 140);
	assert_ok(index_builder_add_line(builder, 100, 135, string(builder, "b.h"), 3));
	add_scope(builder, NO_ID, "first", 0, 300, 310);
	add_scope(builder, NO_ID, "second", 0, 300, 310);
	add_symbol(builder, "outer_symbol", 100, 110, 0);
	add_symbol(builder, "__alias", 400, 10, 1);
	add_symbol(builder, "alias", 400, 10, 2);
	add_symbol(builder, "label", 400, 0, 3);
	add_symbol(builder, "unsized", 500, 0, 0);
	add_symbol(builder, "", 600, 0, 0);
	add_symbol(builder, "last", 800, 0, 0);
}

static void each_frame_has_the_line_of_its_call(void **state)
{
	expect_frames(fill, 99, "");
	expect_frames(fill, 100, "outer b.h:3;");
	expect_frames(fill, 130, "inner b.h:3;middle a.c:8;outer a.c:7;");
	expect_frames(fill, 140, "middle :0;outer a.c:7;");
}

static void an_inlined_call_ends_with_its_function(void **state)
{
	expect_frames(fill, 200, "outer_symbol :0;");
	expect_frames(fill, 210, "");
}

static void folded_functions_are_marked(void **state)
{
	expect_frames(fill, 305, "first? :0;");
}

static void symbols_reach_no_further_than_is_known(void **state)
{
	expect_frames(fill, 409, "alias :0;");
	expect_frames(fill, 410, "");
	expect_frames(fill, 599, "unsized :0;");
	expect_frames(fill, 600, "");
	expect_frames(fill, 899, "last :0;");
	expect_frames(fill, 900, "");
}

static void every_cut_and_every_changed_byte_is_noticed(void **state)
{
	SCOPED(index_builder_destroy) struct index_builder *builder = NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer written = {0};
	assert_ok(index_builder_create((struct wanted_addresses){0}, &builder));
	fill(builder);
	assert_ok(index_builder_finish(builder, &(struct index_info){.source = "app"}, &written));
	SCOPED(index_destroy) struct index *index = NULL;
	struct bytes whole = buffer_bytes(&written);
	for (size_t i = 0; i < whole.size; i++) {
		SCOPED(error_destroy)
		struct symfold_error *cut = index_open(bytes_head(whole, i), &index);
		written.text.items[i] ^= 1;
		SCOPED(error_destroy) struct symfold_error *changed = index_open(whole, &index);
		written.text.items[i] ^= 1;
		assert_non_null(cut);
		assert_non_null(changed);
	}
	assert_ok(index_open(whole, &index));
	assert_string_equal(index_info(index)->source, "app");
}

static void an_index_that_changes_while_open_gives_no_names(void **state)
{
	SCOPED(index_builder_destroy) struct index_builder *builder = NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer written = {0};
	SCOPED_VALUE(vector_deinit) source_frames frames = {0};
	assert_ok(index_builder_create((struct wanted_addresses){0}, &builder));
	fill(builder);
	assert_ok(index_builder_finish(builder, &(struct index_info){.source = "app"}, &written));
	for (int is_truncated = 0; is_truncated <= 1; is_truncated++) {
		SCOPED_VALUE(fd_close) int fd = -1;
		SCOPED(index_destroy) struct index *index = NULL;
		assert_ok(file_create_temporary(&fd));
		assert_ok(file_write(fd, buffer_bytes(&written)));
		assert_ok(index_open_fd(fd, &index));
		assert_ok(index_lookup(index, 130, &frames));
		if (is_truncated)
			assert_int_equal(ftruncate(fd, 0), 0);
		else
			assert_int_equal(pwrite(fd, "checksum", 8, INDEX_CHECKSUM_AT), 8);
		assert_fails(index_lookup(index, 130, &frames), ERROR_DAMAGED);
	}
}

static uint64_t edge_address, edge_size;
static uint32_t edge_line, edge_scopes;

static void fill_to_the_edges(struct index_builder *builder)
{
	uint32_t outer =
		add_scope(builder, NO_ID, "outer", 0, edge_address, edge_address + edge_size);
	for (uint32_t line = 2; line < edge_scopes; line++)
		add_scope(builder, outer, "unused", line, 0, 0);
	add_scope(builder, outer, "inner", edge_line, edge_address + edge_size - 1,
		  edge_address + edge_size);
	assert_ok(index_builder_add_line(builder, edge_address, edge_address + edge_size,
					 string(builder, "b.h"), edge_line));
	add_scope(builder, NO_ID, "first", 0, 1, 2);
	add_scope(builder, NO_ID, "second", 0, 1, 2);
}

static void values_at_the_edges_of_a_columns_width_are_kept(void **state)
{
	static const uint32_t scope_counts[] = {124, 125, 126, 127, 252, 253, 254, 255};
	for (unsigned bits = 8; bits < 64; bits += 8) {
		for (unsigned i = 0; i < ARRAY_LENGTH(scope_counts); i++) {
			edge_size = (UINT64_C(1) << bits) - 4 + i;
			edge_address = i % 2 ? 3 : UINT64_MAX - 1 - edge_size;
			edge_line = (uint32_t)MIN_OF(edge_size, UINT32_MAX);
			edge_scopes = scope_counts[i];
			SCOPED_VALUE(buffer_deinit) struct buffer wanted = {0};
			buffer_printf(&wanted, "inner b.h:%u;outer a.c:%u;", edge_line, edge_line);
			expect_frames(fill_to_the_edges, edge_address + edge_size - 1,
				      buffer_string(&wanted));
			expect_frames(fill_to_the_edges, edge_address + edge_size, "");
			expect_frames(fill_to_the_edges, 1, "first? :0;");
			expect_frames(fill_to_the_edges, 2, "");
		}
	}
}

static void flattening_agrees_with_a_search_of_every_interval(void **state)
{
	enum { SPACE = 64, COUNT = 12 };
	for (uint64_t round = 0, seed = 1; round < 500; round++) {
		struct interval given[COUNT];
		for (size_t i = 0; i < COUNT; i++) {
			uint64_t start = unit_random(&seed) % SPACE;
			given[i] = (struct interval){start, start + 1 + unit_random(&seed) % 16, i};
			given[i].priority = unit_random(&seed) % 3;
		}
		SCOPED_VALUE(vector_deinit) intervals list = {0};
		assert_ok(vector_append(&list, given, COUNT));
		assert_ok(intervals_make_disjoint(&list));
		for (uint64_t address = 0; address < SPACE; address++) {
			const struct interval *best = NULL;
			for (const struct interval *item = given; item < given + COUNT; item++) {
				if (item->start <= address && address < item->end &&
				    (!best || item->priority * SPACE + item->start >
						      best->priority * SPACE + best->start))
					best = item;
			}
			assert_int_equal(intervals_hold(&list, address), best != NULL);
			if (best)
				assert_int_equal(list.items[intervals_next(&list, address)].value,
						 best->value);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_frame_has_the_line_of_its_call),
		cmocka_unit_test(an_inlined_call_ends_with_its_function),
		cmocka_unit_test(folded_functions_are_marked),
		cmocka_unit_test(symbols_reach_no_further_than_is_known),
		cmocka_unit_test(every_cut_and_every_changed_byte_is_noticed),
		cmocka_unit_test(an_index_that_changes_while_open_gives_no_names),
		cmocka_unit_test(values_at_the_edges_of_a_columns_width_are_kept),
		cmocka_unit_test(flattening_agrees_with_a_search_of_every_interval),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
