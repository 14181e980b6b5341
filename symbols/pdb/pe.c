#include "symbols/pdb/pe.h"

#include "base/cursor.h"
#include "base/limits.h"
#include "base/text.h"
#include "symbols/pdb/pe_section.h"

enum {
	HEADER_POINTER_OFFSET = 0x3c,
	MACHINE_X86 = 0x14c,
	MACHINE_X64 = 0x8664,
	MACHINE_ARM64 = 0xaa64,
	MACHINE_THUMB = 0x1c4,
	MAGIC_PE32_PLUS = 0x20b,
	MOST_SECTIONS = 96,
	MOST_NAME_BYTES = 4096,
	X64_ROW_BYTES = 12,
	ARM_ROW_BYTES = 8,
	DEBUG_ENTRY_BYTES = 28,
	DEBUG_TYPE_CODEVIEW = 2,
	// These are from docs/design/specs/PE-COFF.md in dotnet/runtime.
	DEBUG_TYPE_EMBEDDED_PDB = 17,
	DEBUG_TYPE_PDB_CHECKSUM = 19,
	// In the version field of the entry for a portable PDB.
	DEBUG_MINOR_PORTABLE = 0x504d,
};

enum directory {
	DIRECTORY_EXPORTS = 0,
	DIRECTORY_IMPORTS = 1,
	DIRECTORY_EXCEPTIONS = 3,
	DIRECTORY_DEBUG = 6
};

struct image {
	struct bytes file, sections, directories;
	uint16_t machine;
	uint32_t timestamp, size;
	uint64_t base;
	uint32_t symbols_offset, symbol_count;
	unsigned pointer_size;
};

bool pe_probe(struct bytes head)
{
	return bytes_starts_with(head, "MZ");
}

static struct symfold_error *parse_headers(struct bytes file, struct image *out)
{
	struct cursor cursor = cursor_over(file);
	cursor_seek(&cursor, HEADER_POINTER_OFFSET);
	cursor_seek(&cursor, cursor_le32(&cursor));
	if (!pe_probe(file) || !bytes_equal(cursor_bytes(&cursor, 4), BYTES_LITERAL("PE\0\0")))
		return error_create(ERROR_UNSUPPORTED, "not a PE file");
	*out = (struct image){.file = file, .machine = cursor_le16(&cursor)};
	uint16_t section_count = cursor_le16(&cursor);
	out->timestamp = cursor_le32(&cursor);
	out->symbols_offset = cursor_le32(&cursor);
	out->symbol_count = cursor_le32(&cursor);
	uint16_t optional_size = cursor_le16(&cursor);
	cursor_skip(&cursor, 2);
	struct cursor optional = cursor_over(cursor_bytes(&cursor, optional_size));
	out->sections =
		cursor_array(&cursor, MIN_OF(section_count, MOST_SECTIONS), PE_SECTION_BYTES);

	bool wide = cursor_le16(&optional) == MAGIC_PE32_PLUS;
	cursor_seek(&optional, wide ? 24 : 28);
	out->pointer_size = wide ? 8 : 4;
	out->base = cursor_pointer(&optional, out->pointer_size);
	cursor_seek(&optional, 56);
	out->size = cursor_le32(&optional);
	cursor_seek(&optional, wide ? 108 : 92);
	uint64_t directory_count = cursor_le32(&optional);
	out->directories = bytes_head(cursor_rest(&optional), directory_count * 8);
	if (cursor_failed(&cursor) || cursor_failed(&optional))
		return cursor_error(&cursor, "the PE header");

	for (size_t i = 0; i < out->sections.size / PE_SECTION_BYTES; i++) {
		struct pe_section section = pe_section_at(out->sections, i);
		if (section.file_size &&
		    (uint64_t)section.file_offset + section.file_size > file.size)
			return error_create(ERROR_TRUNCATED, "the PE file is cut short");
	}
	return NULL;
}

// Zeroed if there is none.
static struct pe_section section_of(const struct image *image, uint32_t rva)
{
	for (size_t i = 0; i < image->sections.size / PE_SECTION_BYTES; i++) {
		struct pe_section section = pe_section_at(image->sections, i);
		if (rva >= section.rva && rva - section.rva < section.size)
			return section;
	}
	return (struct pe_section){0};
}

// From `rva` to the end of its section's data.
static struct bytes data_at(const struct image *image, uint32_t rva)
{
	struct pe_section section = section_of(image, rva);
	struct bytes data =
		bytes_head(bytes_skip(image->file, section.file_offset), section.file_size);
	return bytes_skip(data, rva - section.rva);
}

static struct bytes directory_data(const struct image *image, enum directory directory)
{
	struct cursor cursor = cursor_over(bytes_skip(image->directories, directory * 8));
	uint32_t rva = cursor_le32(&cursor);
	return bytes_head(data_at(image, rva), cursor_le32(&cursor));
}

struct debug_entry {
	uint32_t type;
	bool is_portable;
	struct bytes data;
};

static bool next_debug_entry(const struct image *image, struct cursor *entries,
			     struct debug_entry *out)
{
	enum { MINOR_VERSION_AT = 10, TYPE_AT = 12, SIZE_AT = 16, FILE_OFFSET_AT = 24 };
	const uint8_t *entry = cursor_take(entries, DEBUG_ENTRY_BYTES);
	if (!entry)
		return false;
	*out = (struct debug_entry){
		.type = load_le32(entry + TYPE_AT),
		.is_portable = load_le16(entry + MINOR_VERSION_AT) == DEBUG_MINOR_PORTABLE,
		.data = bytes_head(bytes_skip(image->file, load_le32(entry + FILE_OFFSET_AT)),
				   load_le32(entry + SIZE_AT)),
	};
	return true;
}

static bool parse_codeview(struct bytes record, struct identity *out)
{
	struct cursor cursor = cursor_over(bytes_head(record, MOST_NAME_BYTES));
	bool is_pdb70 = bytes_is(cursor_bytes(&cursor, 4), "RSDS");
	struct bytes guid = cursor_bytes(&cursor, GUID_BYTES);
	uint32_t age = cursor_le32(&cursor);
	struct bytes path = cursor_cstring(&cursor);
	if (!is_pdb70 || cursor_failed(&cursor))
		return false;
	*out = identity_of_pdb(guid.data, age,
			       (const char *)path.data + path.size - text_base_name(path).size);
	return true;
}

struct symfold_error *pe_identity(struct bytes file, struct pe_identity *out)
{
	struct image image = {0};
	TRY(parse_headers(file, &image));
	*out = (struct pe_identity){.image_base = image.base,
				    .image = identity_of_pe(image.timestamp, image.size, NULL)};
	// A precompiled .NET image lists its native PDB first, and then that of its source.
	struct cursor entries = cursor_over(directory_data(&image, DIRECTORY_DEBUG));
	for (struct debug_entry entry; next_debug_entry(&image, &entries, &entry);) {
		if (entry.type == DEBUG_TYPE_CODEVIEW && !entry.is_portable &&
		    parse_codeview(entry.data, &out->pdb))
			break;
	}
	return NULL;
}

struct symfold_error *pe_layout(struct bytes file, struct pe_layout *out)
{
	struct image image = {0};
	TRY(parse_headers(file, &image));
	*out = (struct pe_layout){.sections = image.sections,
				  .image_base = image.base,
				  .pointer_size = image.pointer_size,
				  .is_x86 = image.machine == MACHINE_X86};
	// The strings follow the symbols, and begin with their own size. Packers and signing tools
	// drop both and leave the header as it was, so a table that does not fit is no damage.
	struct cursor cursor = cursor_over(bytes_skip(file, image.symbols_offset));
	struct bytes symbols = cursor_array(&cursor, image.symbol_count, PE_SYMBOL_BYTES);
	struct bytes rest = cursor_rest(&cursor);
	uint32_t string_bytes = cursor_le32(&cursor);
	if (image.symbols_offset && !cursor_failed(&cursor) &&
	    bytes_slice(rest, 0, string_bytes, &out->strings))
		out->symbols = symbols;
	return NULL;
}

// The checksum goes into a header of a request, so only the specification's names are taken.
static void parse_checksum(struct bytes record, struct pe_portable_pdb *out)
{
	static const struct {
		const char *name;
		size_t size;
	} algorithms[] = {{"SHA256", 32}, {"SHA384", 48}, {"SHA512", 64}};
	struct cursor cursor = cursor_over(bytes_head(record, MOST_NAME_BYTES));
	struct bytes name = cursor_cstring(&cursor);
	for (size_t i = 0; i < ARRAY_LENGTH(algorithms); i++) {
		if (bytes_is(name, algorithms[i].name) &&
		    cursor_left(&cursor) == algorithms[i].size) {
			out->checksum_algorithm = algorithms[i].name;
			out->checksum = cursor_rest(&cursor);
		}
	}
}

struct symfold_error *pe_portable_pdb(struct bytes file, struct pe_portable_pdb *out)
{
	struct image image = {0};
	*out = (struct pe_portable_pdb){0};
	TRY(parse_headers(file, &image));
	struct cursor entries = cursor_over(directory_data(&image, DIRECTORY_DEBUG));
	for (struct debug_entry entry; next_debug_entry(&image, &entries, &entry);) {
		struct identity named;
		if (entry.type == DEBUG_TYPE_CODEVIEW && entry.is_portable &&
		    parse_codeview(entry.data, &named))
			out->id = identity_of_pdb(named.bytes, PORTABLE_PDB_AGE, named.name);
		else if (entry.type == DEBUG_TYPE_EMBEDDED_PDB)
			out->embedded = entry.data;
		else if (entry.type == DEBUG_TYPE_PDB_CHECKSUM && !out->checksum.size)
			parse_checksum(entry.data, out);
	}
	return NULL;
}

static struct symfold_error *add_code(const struct image *image, uint32_t rva, struct bytes name,
				      struct index_builder *builder, size_t *known)
{
	if (image->machine == MACHINE_THUMB)
		rva &= ~UINT32_C(1);
	struct pe_section section = section_of(image, rva);
	if (!section.executable)
		return NULL;
	*known += name.size > 0;
	struct index_symbol symbol = {
		.name = name,
		.start = rva,
		.limit = (uint64_t)section.rva + section.size,
		.rank = name.size > 0,
	};
	return index_builder_add_symbol(builder, &symbol);
}

// A row of the unwind table: a function, or a part of the one at `function_start`.
struct code_range {
	uint32_t start, end, function_start;
};

// Microsoft's "x64 exception handling": a part's unwind information ends with its parent's row.
static struct code_range x64_range(const struct image *image, const uint8_t *row)
{
	enum { UNWIND_CHAINED = 0x20, UNWIND_IS_ROW = 1, MOST_CHAINED = 32 };
	struct code_range range = {.start = load_le32(row), .end = load_le32(row + 4)};
	for (int depth = 0; row && depth < MOST_CHAINED; depth++) {
		range.function_start = load_le32(row);
		uint32_t rva = load_le32(row + 8);
		struct cursor unwind = cursor_over(data_at(image, rva & ~(uint32_t)UNWIND_IS_ROW));
		if (!(rva & UNWIND_IS_ROW)) {
			if (!(cursor_u8(&unwind) & UNWIND_CHAINED))
				break;
			cursor_skip(&unwind, 1); // the size of the prologue
			unsigned code_count = cursor_u8(&unwind);
			cursor_skip(&unwind, 1); // the frame register
			cursor_array(&unwind, code_count + code_count % 2, 2);
		}
		row = cursor_take(&unwind, X64_ROW_BYTES);
	}
	return range;
}

// Microsoft's "ARM64 exception handling": the length, in instructions, is packed into the row or
// begins the record that the row points to.
static struct code_range arm_range(const struct image *image, const uint8_t *row)
{
	enum { IS_PACKED = 3, PACKED_LENGTH = 0x7ff, RECORD_LENGTH = 0x3ffff };
	uint32_t start = load_le32(row) & ~UINT32_C(1), word = load_le32(row + 4);
	uint32_t length = word >> 2 & PACKED_LENGTH;
	if (!(word & IS_PACKED)) {
		struct cursor record = cursor_over(data_at(image, word));
		length = cursor_le32(&record) & RECORD_LENGTH;
	}
	uint32_t end = start + length * (image->machine == MACHINE_THUMB ? 2 : 4);
	return (struct code_range){.start = start, .end = end, .function_start = start};
}

// Most functions are not exported. The unwind table gives their bounds, which also end the
// export before them, so that it does not lend them its name.
static struct symfold_error *add_unwind_table(const struct image *image,
					      struct index_builder *builder, size_t *count)
{
	bool x64 = image->machine == MACHINE_X64;
	if (!x64 && image->machine != MACHINE_ARM64 && image->machine != MACHINE_THUMB)
		return NULL;
	struct cursor rows = cursor_over(directory_data(image, DIRECTORY_EXCEPTIONS));
	struct code_range previous = {0};
	for (const uint8_t *row; (row = cursor_take(&rows, x64 ? X64_ROW_BYTES : ARM_ROW_BYTES));) {
		struct code_range range = x64 ? x64_range(image, row) : arm_range(image, row);
		if (range.start != previous.end ||
		    range.function_start != previous.function_start) {
			TRY(add_code(image, previous.end, BYTES_LITERAL(""), builder, count));
			TRY(add_code(image, range.start, BYTES_LITERAL(""), builder, count));
		}
		TRY(index_builder_add_bounds(builder, range.start, range.end,
					     range.function_start));
		previous = range;
		++*count;
	}
	return add_code(image, previous.end, BYTES_LITERAL(""), builder, count);
}

// A table whose RVA comes next in `directory`; empty if it does not fit the file.
static struct bytes export_table(const struct image *image, struct cursor *directory,
				 uint32_t count, size_t entry_size)
{
	struct cursor table = cursor_over(data_at(image, cursor_le32(directory)));
	return cursor_array(&table, count, entry_size);
}

struct symfold_error *pe_index_exports(struct bytes file, struct index_builder *builder,
				       struct index_info *info)
{
	struct image image = {0};
	TRY(parse_headers(file, &image));
	struct bytes exports = directory_data(&image, DIRECTORY_EXPORTS);
	struct cursor directory = cursor_over(bytes_skip(exports, 20));
	uint32_t address_count = cursor_le32(&directory);
	uint32_t name_count = cursor_le32(&directory);
	struct bytes addresses = export_table(&image, &directory, address_count, 4);
	struct bytes names = export_table(&image, &directory, name_count, 4);
	struct bytes ordinals = export_table(&image, &directory, name_count, 2);

	size_t known = 0;
	uint64_t name_bytes = 0;
	for (size_t i = 0; i < names.size / 4 && i < ordinals.size / 2; i++) {
		size_t ordinal = load_le16(ordinals.data + 2 * i);
		if (ordinal >= addresses.size / 4)
			continue;
		uint32_t rva = load_le32(addresses.data + 4 * ordinal);
		// An address inside the directory is the name of another library's function.
		const uint8_t *target = data_at(&image, rva).data;
		if (target >= exports.data && target < exports.data + exports.size)
			continue;
		struct cursor text = cursor_over(bytes_head(
			data_at(&image, load_le32(names.data + 4 * i)), MOST_NAME_BYTES));
		name_bytes += bytes_find(cursor_rest(&text), 0);
		if (name_bytes > file.size)
			return error_create(ERROR_DAMAGED, "the PE file's export names overlap");
		TRY(add_code(&image, rva, cursor_cstring(&text), builder, &known));
	}
	// Functions that are exported by number alone.
	for (size_t at = 0; at < addresses.size; at += 4)
		TRY(add_code(&image, load_le32(addresses.data + at), BYTES_LITERAL(""), builder,
			     &known));
	info->richness = RICHNESS_EXPORTS;
	TRY(add_unwind_table(&image, builder, &known));
	return known ? NULL : error_create(ERROR_NOT_FOUND, "the PE file exports no function");
}

// "The .idata Section" in Microsoft's "PE Format".
static struct symfold_error *list_imports(const struct image *image, symbol_list *out)
{
	enum { LIBRARY_BYTES = 20, SLOTS_AT = 16, HINT_BYTES = 2 };
	uint32_t slot_bytes = image->machine == MACHINE_X86 ? 4 : 8;
	struct cursor libraries = cursor_over(directory_data(image, DIRECTORY_IMPORTS));
	size_t left = LIMIT_CODE_REFERENCES;
	for (const uint8_t *library; (library = cursor_take(&libraries, LIBRARY_BYTES));) {
		uint32_t slot = load_le32(library + SLOTS_AT);
		struct cursor entries = cursor_over(data_at(image, load_le32(library) ?: slot));
		for (; left; left--, slot += slot_bytes) {
			uint64_t entry =
				slot_bytes == 4 ? cursor_le32(&entries) : cursor_le64(&entries);
			if (!entry)
				break;
			// The highest bit marks an import by number.
			if (entry > INT32_MAX)
				continue;
			struct bytes name =
				bytes_head(bytes_skip(data_at(image, (uint32_t)entry), HINT_BYTES),
					   MOST_NAME_BYTES);
			TRY(vector_push(out, (struct index_symbol){
						     bytes_head(name, bytes_find(name, 0)), slot}));
		}
	}
	return NULL;
}

struct symfold_error *pe_code(struct bytes file, struct pe_code *out, symbol_list *imports)
{
	struct image image = {0};
	TRY(parse_headers(file, &image));
	out->sections = image.sections;
	out->architecture = image.machine == MACHINE_X64     ? ARCHITECTURE_X86_64
			    : image.machine == MACHINE_X86   ? ARCHITECTURE_X86
			    : image.machine == MACHINE_ARM64 ? ARCHITECTURE_ARM64
							     : ARCHITECTURE_OTHER;
	return list_imports(&image, imports);
}
