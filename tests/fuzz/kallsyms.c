#include "symbols/kernel/kallsyms.h"
#include "tests/fuzz/fuzz_symbols.h"

static const uint64_t addresses[] = {0x1000, 0x1012, 0x1025, 0x1084, 0x2000};
static const struct wanted_addresses wanted = {addresses, ARRAY_LENGTH(addresses)};

static struct symfold_error *append_names(struct bytes extract, struct buffer *out)
{
	SCOPED(index_builder_destroy) struct index_builder *builder = NULL;
	SCOPED(index_destroy) struct index *index = NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer written = {0};
	SCOPED_VALUE(vector_deinit) source_frames frames = {0};
	struct index_info info = {0};
	TRY(index_builder_create(wanted, &builder) ?: kallsyms_index(extract, builder, &info));
	TRY(index_builder_finish(builder, &info, &written)
		    ?: index_open(buffer_bytes(&written), &index));
	for (size_t i = 0; i < wanted.count; i++) {
		TRY(index_lookup(index, addresses[i], &frames));
		VECTOR_FOR_EACH(frame, &frames)
			buffer_append(out, frame->function);
		buffer_append_char(out, '\n');
	}
	return NULL;
}

static void check_narrowing(struct bytes extract)
{
	SCOPED_VALUE(buffer_deinit) struct buffer narrowed = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer expected = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer names = {0};
	if (append_names(extract, &expected) || kallsyms_narrow(extract, wanted, &narrowed) ||
	    append_names(buffer_bytes(&narrowed), &names) ||
	    !bytes_equal(buffer_bytes(&names), buffer_bytes(&expected)))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes text = bytes_of(data, size);
	SCOPED_VALUE(buffer_deinit) struct buffer kernel = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer module = {0};
	kallsyms_extract_kernel(&kernel, text);
	kallsyms_extract_module(&module, text, "[ath9k]", 0x1000);
	// No module's line may pass for the kernel's.
	if (bytes_find(buffer_bytes(&kernel), '\t') < buffer_size(&kernel))
		abort();
	fuzz_symbols(kallsyms_index, buffer_bytes(&module));
	// A stored extract may have come from an archive, and so be anything.
	fuzz_symbols(kallsyms_index, text);
	check_narrowing(text);
	return 0;
}
