#include "symbols/dwarf/entry_ranges.h"
#include "tests/fuzz/fuzz.h"

// The first byte chooses the kind of unit, and the rest is every section.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	struct debug_file file = {0};
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		file.sections.of[i] = bytes_of(data + 1, size - 1);
	struct unit skeleton = {.file = &file,
				.version = data[0] & 1 ? 5 : 4,
				.offset_size = data[0] & 2 ? 8 : 4,
				.address_size = data[0] & 4 ? 4 : 8};
	struct unit unit = skeleton;
	unit.skeleton = data[0] & 8 ? &skeleton : NULL;
	struct entry entry = {.present = AT_BIT(AT_RANGES)};
	entry.at[AT_RANGES].form = data[0] & 16 ? DW_FORM_rnglistx : DW_FORM_sec_offset;

	intervals code = {&(struct interval){0x1000, UINT32_MAX}, 1};
	SCOPED_VALUE(vector_deinit) intervals ranges = {0};
	error_destroy(entry_ranges(&unit, &entry, &code, &ranges));
	VECTOR_FOR_EACH(range, &ranges) {
		if (range->start < 0x1000 || range->start >= range->end)
			abort();
	}
	return 0;
}
