#include "symbols/elf/go_functions.h"

#include "base/cursor.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum { ROW_BYTES = 8 };

// After the last function's row comes the offset of its end.
static uint32_t code_offset(const struct go_functions *functions, uint64_t position)
{
	return load_le32(functions->records.data + position * ROW_BYTES);
}

// Go 1.26 has the address only in the runtime's `moduledata`, after the bounds of the
// functions, which confirm it. It is 0 if it is left to the loader.
static uint64_t text_address_of_module(struct elf_file *file, const struct go_functions *functions)
{
	enum { WORDS_BEFORE_BOUNDS = 20 };
	struct bytes module;
	error_destroy(elf_file_read_named(file, ".go.module", &module));
	struct cursor cursor = cursor_over(module);
	unsigned word = elf_file_pointer_size(file);
	cursor_array(&cursor, WORDS_BEFORE_BOUNDS, word);
	uint64_t start = cursor_pointer(&cursor, word);
	uint64_t end = cursor_pointer(&cursor, word);
	uint64_t text = cursor_pointer(&cursor, word);
	bool fits = start == text + code_offset(functions, 0) &&
		    end == text + code_offset(functions, functions->count);
	return fits ? text : 0;
}

// The header is the runtime's `pcHeader`.
bool go_functions_find(struct elf_file *file, struct go_functions *out)
{
	struct elf_section *section =
		elf_file_find(file, ".gopclntab") ?: elf_file_find(file, ".data.rel.ro.gopclntab");
	const struct elf_section *text = elf_file_find(file, ".text");
	struct bytes table;
	error_destroy(elf_file_read(file, section, &table));
	struct cursor cursor = cursor_over(table);
	unsigned word = elf_file_pointer_size(file);
	uint32_t magic = cursor_le32(&cursor);
	cursor_skip(&cursor, 4);
	out->count = cursor_pointer(&cursor, word);
	cursor_skip(&cursor, word); // the number of files
	out->text_address = cursor_pointer(&cursor, word);
	out->names = bytes_skip(table, cursor_pointer(&cursor, word));
	cursor_array(&cursor, 3, word); // the offsets of units, files and lines
	out->records = bytes_skip(table, cursor_pointer(&cursor, word));
	if (!text || cursor_failed(&cursor) || (magic != MAGIC_1_18 && magic != MAGIC_1_20) ||
	    out->count >= out->records.size / ROW_BYTES)
		return false;

	out->text_address = out->text_address ?: text_address_of_module(file, out);
	return out->text_address - text->header.sh_addr < text->header.sh_size;
}

bool go_functions_at(const struct go_functions *functions, uint64_t position,
		     struct index_symbol *out)
{
	uint32_t start = code_offset(functions, position),
		 end = code_offset(functions, position + 1);
	struct cursor record = cursor_over(functions->records),
		      names = cursor_over(functions->names);
	cursor_seek(&record, load_le32(functions->records.data + position * ROW_BYTES + 4));
	bool is_same_function = cursor_le32(&record) == start;
	cursor_seek(&names, cursor_le32(&record));
	*out = (struct index_symbol){.name = cursor_cstring(&names),
				     .start = functions->text_address + start,
				     .size = end - start};
	return is_same_function && start <= end && !cursor_failed(&record) &&
	       !cursor_failed(&names);
}
