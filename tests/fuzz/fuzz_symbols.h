// For parsers of symbol files: builds an index, whole and for a few addresses, and uses it.
#ifndef SYMFOLD_TESTS_FUZZ_SYMBOLS_H
#define SYMFOLD_TESTS_FUZZ_SYMBOLS_H

#include "symbols/index/builder.h"
#include "tests/fuzz/fuzz.h"

typedef struct symfold_error *symbol_parser(struct bytes file, struct index_builder *builder,
					    struct index_info *info);

static inline struct symfold_error *fuzz_one_index(symbol_parser *parse, struct bytes file,
						   bool whole)
{
	static const uint64_t addresses[] = {0x1000, 0x1012, 0x1025, 0x1084, 0x2000};
	struct wanted_addresses wanted = {whole ? NULL : addresses,
					  whole ? 0 : ARRAY_LENGTH(addresses)};
	SCOPED(index_builder_destroy) struct index_builder *builder = NULL;
	SCOPED(index_destroy) struct index *index = NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer written = {0};
	SCOPED_VALUE(vector_deinit) source_frames frames = {0};
	struct index_info info = {0};
	TRY(index_builder_create(wanted, &builder));
	TRY(parse(file, builder, &info));
	TRY(index_builder_finish(builder, &info, &written));
	if (index_open(buffer_bytes(&written), &index))
		abort();
	for (size_t i = 0; i < ARRAY_LENGTH(addresses); i++) {
		if (index_lookup(index, addresses[i], &frames))
			abort();
	}
	return NULL;
}

static inline void fuzz_symbols(symbol_parser *parse, struct bytes file)
{
	error_destroy(fuzz_one_index(parse, file, true));
	error_destroy(fuzz_one_index(parse, file, false));
}

#endif
