#include "symbols/index/details.h"
#include "symbols/index/rows.h"
#include "symbols/index/sources.h"
#include "tests/fuzz/fuzz.h"

static bool read_name(void *context, struct bytes name)
{
	return hash_bytes(name, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	// The checksum is made right, or nothing past it would be reached.
	SCOPED(free) uint8_t *copy = malloc(size + !size);
	if (!copy || size < INDEX_DIRECTORY_AT)
		return 0;
	memcpy(copy, data, size);
	uint64_t checksum = htole64(index_checksum(bytes_of(copy, size)));
	memcpy(copy + INDEX_CHECKSUM_AT, &checksum, sizeof(checksum));

	// It is joined to itself, as two pieces.
	SCOPED(index_destroy) struct index *index = NULL;
	for (int i = 0; i < 2; i++) {
		struct index *piece = NULL;
		SCOPED(error_destroy)
		struct symfold_error *err =
			index_open(bytes_of(copy, size), &piece) ?: index_add_piece(&index, piece);
		if (err)
			return 0;
	}
	error_destroy(
		index_find_source(index, BYTES_LITERAL("./app.c"), &(struct source_record){0}));
	index_visit_functions_of_file(index, BYTES_LITERAL("./app.c"), read_name, NULL);
	SCOPED_VALUE(detailed_frames_deinit) struct detailed_frames detailed = {0};
	const struct index_info *info = index_info(index);
	__attribute__((unused)) volatile uint64_t read =
		strlen(info->source) + strlen(info->warning);
	// Any bytes of the input may be a row's address, or its distance from a table's base.
	for (size_t offset = 0; offset + 8 <= size; offset++) {
		uint64_t word = load_le64(copy + offset), start, end;
		uint64_t address =
			offset % 4 ? index_table(index, INDEX_SPANS)->base + (uint16_t)word : word;
		if (index_lookup_details(index, address, &detailed))
			abort();
		read += index_extent(index, address, &start, &end);
		read += index_function_start(index, address, &start);
		VECTOR_FOR_EACH(detail, &detailed.details)
			read += hash_bytes(detail->start_file, 0);
		struct table_symbol symbol;
		if (index_find_symbol(index, SYMBOLS_FULL, address, &symbol))
			read += hash_bytes(symbol.name, hash_bytes(symbol.file, 0));
		VECTOR_FOR_EACH(frame, &detailed.frames)
			read += hash_bytes(frame->function, hash_bytes(frame->file, 0));
	}
	return 0;
}
