// Builds an index twice, whole and for one address, and checks the frames there.
#ifndef SYMFOLD_TESTS_INDEX_CHECK_H
#define SYMFOLD_TESTS_INDEX_CHECK_H

#include "symbols/index/builder.h"
#include "tests/unit/unit.h"

typedef void index_filler(struct index_builder *builder);

// Frames are innermost first, and `?` marks an ambiguous one.
static inline void expect_frames(index_filler *fill, uint64_t address, const char *wanted)
{
	for (int whole = 0; whole <= 1; whole++) {
		SCOPED(index_builder_destroy) struct index_builder *builder = NULL;
		SCOPED(index_destroy) struct index *index = NULL;
		SCOPED_VALUE(buffer_deinit) struct buffer written = {0};
		SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
		SCOPED_VALUE(vector_deinit) source_frames frames = {0};
		assert_ok(index_builder_create(
			(struct wanted_addresses){whole ? NULL : &address, 1}, &builder));
		fill(builder);
		assert_ok(index_builder_finish(builder, &(struct index_info){0}, &written));
		assert_ok(index_open(buffer_bytes(&written), &index));
		assert_int_equal(index_info(index)->partial, !whole);
		assert_ok(index_lookup(index, address, &frames));
		VECTOR_FOR_EACH(frame, &frames)
			buffer_printf(&text, "%.*s%s %.*s:%u;", BYTES_FORMAT(frame->function),
				      frame->ambiguous ? "?" : "", BYTES_FORMAT(frame->file),
				      frame->line);
		assert_string_equal(buffer_string(&text), wanted);
	}
}

#endif
