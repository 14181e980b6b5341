#include "symbols/dwarf/package.h"
#include "tests/fuzz/fuzz.h"

// A unit's id, and then the package's index, which also stands for every section.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor cursor = cursor_over(bytes_of(data, size));
	uint64_t id = cursor_le64(&cursor);
	struct package package = {.unit_index = cursor_rest(&cursor)};
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		package.sections.of[i] = package.unit_index;

	struct debug_sections unit;
	if (!package_slice(&package, id, &unit))
		return 0;
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		if (unit.of[i].data < data ||
		    unit.of[i].size > (size_t)(data + size - unit.of[i].data))
			abort();
	}
	return 0;
}
