#include "symbols/jit/jitdump_lines.h"

#include <ctype.h>

#include "base/limits.h"
#include "base/text.h"

// V8 adds the size of an ELF header to each address, for the sake of `perf inject`.
enum { V8_ADDRESS_EXCESS = 64 };
// Node.js 20 may write a script's name after freeing it, when the allocator has
// overwritten so many bytes, some with NULs.
enum { V8_GARBLED_BYTES = 16 };

// The script in "JS:*f SCRIPT:LINE:COLUMN" if `garbled` was its name; else empty.
static struct bytes script_of(struct bytes name, struct bytes garbled)
{
	for (unsigned numbers = 0; numbers < 2; numbers++) {
		for (unsigned digits = 0;
		     digits < 10 && name.size && isdigit(name.data[name.size - 1]); digits++)
			name.size--;
		name = bytes_without_suffix(name, ":");
	}
	if (name.size <= garbled.size || name.data[name.size - garbled.size - 1] != ' ')
		return BYTES_LITERAL("");
	struct bytes script = bytes_skip(name, name.size - garbled.size);
	bool agrees = bytes_equal(bytes_skip(script, V8_GARBLED_BYTES),
				  bytes_skip(garbled, V8_GARBLED_BYTES));
	return agrees ? script : BYTES_LITERAL("");
}

// A name ends at the NUL that the next row's address follows, or else the record's padding.
static struct bytes take_v8_file(struct cursor *record, const struct jit_method *method,
				 bool is_last)
{
	struct bytes rest = cursor_rest(record), file = rest;
	if (is_last) {
		while (file.size && !file.data[file.size - 1])
			file.size--;
	} else {
		for (file.size = 0; file.size + 1 + 8 <= rest.size; file.size++) {
			uint64_t offset = load_le64(rest.data + file.size + 1) - V8_ADDRESS_EXCESS -
					  method->start;
			if (!rest.data[file.size] && offset <= method->end - method->start)
				break;
		}
	}
	cursor_skip(record, file.size + 1);
	bool is_sound = text_clean_length(file) == file.size || bytes_is(file, "\xff");
	return is_sound ? file : script_of(method->name, file);
}

// Rows at one offset get a fixed order.
static int compare_lines(const void *a_pointer, const void *b_pointer)
{
	const struct jit_line *a = a_pointer, *b = b_pointer;
	return COMPARE(a->offset, b->offset)
		       ?: COMPARE(a->line, b->line) ?: bytes_compare(a->file, b->file);
}

struct symfold_error *jitdump_lines_read(struct cursor *record, bool is_from_v8,
					 struct jit_method *method, struct jit_methods *methods)
{
	uint64_t base = method->start + (is_from_v8 ? V8_ADDRESS_EXCESS : 0);
	size_t first = methods->lines.count;
	struct bytes file = {0};
	bool in_order = true;
	for (uint64_t left = cursor_le64(record); left && !cursor_failed(record); left--) {
		uint64_t offset = cursor_le64(record) - base;
		uint32_t line = cursor_le32(record);
		cursor_skip(record, 4); // discriminator
		struct bytes name = is_from_v8 ? take_v8_file(record, method, left == 1)
					       : cursor_cstring(record);
		if (name.size > LIMIT_NAME_BYTES || methods->lines.count >= NO_ID)
			cursor_fail(record);
		file = bytes_is(name, "\xff") ? file : name;
		if (offset > UINT32_MAX)
			continue;
		in_order &= methods->lines.count == first ||
			    vector_last(&methods->lines)->offset <= offset;
		TRY(vector_push(&methods->lines, (struct jit_line){file, (uint32_t)offset, line}));
	}
	if (cursor_failed(record))
		methods->lines.count = first;
	method->first_line = (uint32_t)first;
	method->line_count = (uint32_t)(methods->lines.count - first);
	if (method->line_count && !in_order)
		qsort(methods->lines.items + first, method->line_count, sizeof(struct jit_line),
		      compare_lines);
	return NULL;
}
