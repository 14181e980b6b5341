// Where an ELF file, a PE file or a kcore keeps its code, and the instructions and loops there.
#include "annotate/code_run.h"

enum { MOST_BYTES = 4096, MOST_SEGMENTS = 4 };

static struct symfold_error *decode(struct bytes file, const struct code_image *image)
{
	SCOPED(annotation_destroy) struct annotation *annotation = NULL;
	TRY(ALLOCATE(annotation, 1));
	static const struct view view = {.jobs = 1};
	annotation->view = &view;
	SCOPED_VALUE(code_speller_deinit) struct code_speller speller = {annotation};
	SCOPED(disassembler_destroy) struct disassembler *disassembler = NULL;
	TRY(disassembler_create(image->architecture, SYNTAX_INTEL, &disassembler));
	for (size_t i = 0; i < MIN_OF(image->segments.count, MOST_SEGMENTS); i++) {
		const struct segment *segment = &image->segments.items[i];
		struct bytes code = bytes_head(bytes_skip(file, segment->offset), MOST_BYTES);
		struct code_run run = {segment->address, segment->address + code.size};
		error_destroy(code_run_decode(&run, code, disassembler, image, &speller));
		vector_deinit(&run.instructions);
	}
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes file = bytes_of(data, size);
	SCOPED_VALUE(code_image_deinit) struct code_image image = {0};
	SCOPED_VALUE(code_image_deinit) struct code_image core = {0};
	error_destroy(code_image_parse(file, &image) ?: decode(file, &image));
	error_destroy(code_image_parse_kcore(file, 0, &core));
	return 0;
}
