#include "symbols/pdb/dbi.h"

#include "base/cursor.h"
#include "symbols/pdb/pe_section.h"

enum {
	HEADER_BYTES = 64,
	ABSENT_STREAM = 0xffff,
	// Slots of the optional debug header.
	SLOT_OMAP_TO_SOURCE = 3,
	SLOT_SECTION_HEADERS = 5,
	SLOT_ORIGINAL_SECTION_HEADERS = 10,
	SECTION_MAP_EXECUTE = 0x4,
	SECTION_MAP_ABSOLUTE = 0x200,
	PAGE_BYTES = 0x1000,
};

#define CONTRIBUTIONS_WITH_COFF_SECTION (UINT32_C(0xeffe0000) + 20140516)

// In the order in which they follow the header.
enum part {
	MODULES,
	CONTRIBUTIONS,
	SECTION_MAP,
	FILES,
	TYPE_SERVERS,
	EDIT_NAMES,
	SLOTS,
	PART_COUNT
};

static uint32_t stream_number(uint16_t stored)
{
	return stored == ABSENT_STREAM ? NO_ID : stored;
}

static uint32_t slot_stream(struct bytes slots, size_t slot)
{
	return slot < slots.size / 2 ? stream_number(load_le16(slots.data + 2 * slot)) : NO_ID;
}

static struct symfold_error *read_modules(struct dbi *dbi, struct bytes part)
{
	struct cursor cursor = cursor_over(part);
	while (cursor_left(&cursor)) {
		struct pdb_module module;
		cursor_skip(&cursor, 34); // its first contribution, and flags
		module.stream = stream_number(cursor_le16(&cursor));
		module.symbols_size = cursor_le32(&cursor);
		uint32_t old_lines_size = cursor_le32(&cursor);
		module.subsections_offset = (uint64_t)module.symbols_size + old_lines_size;
		module.subsections_size = cursor_le32(&cursor);
		cursor_skip(&cursor, 16);
		module.name = cursor_cstring(&cursor);
		cursor_cstring(&cursor); // its library
		if (cursor_failed(&cursor))
			return cursor_error(&cursor, "the PDB's list of modules");
		cursor_align(&cursor, 4);
		if (module.stream == NO_ID)
			module.symbols_size = module.subsections_size = 0;
		TRY(vector_push(&dbi->modules, module));
	}
	return NULL;
}

static struct symfold_error *read_section_headers(struct dbi *dbi, struct bytes headers)
{
	for (size_t i = 0; i < headers.size / PE_SECTION_BYTES; i++) {
		struct pe_section header = pe_section_at(headers, i);
		TRY(vector_push(&dbi->sections,
				(struct pdb_section){header.rva, (uint64_t)header.rva + header.size,
						     header.executable}));
	}
	return NULL;
}

// NGEN writes only the sections' sizes. They follow each other, page by page.
static struct symfold_error *read_section_map(struct dbi *dbi, struct bytes part)
{
	struct cursor cursor = cursor_over(part);
	cursor_skip(&cursor, 4);
	for (uint64_t start = PAGE_BYTES; start <= UINT32_MAX;) {
		uint16_t flags = cursor_le16(&cursor);
		cursor_skip(&cursor, 14);
		uint64_t size = cursor_le32(&cursor);
		if (cursor_failed(&cursor) || (flags & SECTION_MAP_ABSOLUTE))
			break;
		TRY(vector_push(&dbi->sections, (struct pdb_section){start, start + size,
								     flags & SECTION_MAP_EXECUTE}));
		start += (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
	}
	return NULL;
}

static struct symfold_error *read_contributions(struct dbi *dbi, struct bytes part)
{
	struct cursor cursor = cursor_over(part);
	size_t entry_size = cursor_le32(&cursor) == CONTRIBUTIONS_WITH_COFF_SECTION ? 32 : 28;
	while (cursor_left(&cursor) >= entry_size) {
		const uint8_t *entry = cursor_take(&cursor, entry_size);
		uint64_t start = dbi_code_address(dbi, load_le16(entry), load_le32(entry + 4));
		uint32_t size = load_le32(entry + 8);
		uint32_t module = load_le16(entry + 16);
		if (start != PDB_NO_ADDRESS && size && module < dbi->modules.count)
			TRY(range_map_set(&dbi->contributions,
					  (struct range){start, start + size, module}));
	}
	return NULL;
}

struct symfold_error *dbi_init(struct dbi *dbi, const struct msf *msf)
{
	static const uint8_t size_offsets[PART_COUNT] = {24, 28, 32, 36, 40, 52, 48};

	if (msf_stream_size(msf, PDB_DBI_STREAM) < HEADER_BYTES)
		return error_create(ERROR_UNSUPPORTED,
				    "the PDB holds only types, as a compiler's does");
	struct bytes header;
	TRY(msf_read(msf, PDB_DBI_STREAM, 0, HEADER_BYTES, &dbi->copies, &header));
	if (load_le32(header.data) != UINT32_MAX)
		return error_create(ERROR_UNSUPPORTED,
				    "the PDB's DBI stream is of an unknown version");
	dbi->symbol_stream = stream_number(load_le16(header.data + 20));

	struct bytes parts[PART_COUNT] = {0};
	uint64_t offset = HEADER_BYTES;
	for (enum part part = MODULES; part < PART_COUNT; part++) {
		uint32_t size = load_le32(header.data + size_offsets[part]);
		if (part <= SECTION_MAP || part == SLOTS)
			TRY(msf_read(msf, PDB_DBI_STREAM, offset, size, &dbi->copies,
				     &parts[part]));
		offset += size;
	}
	dbi->omap_stream = slot_stream(parts[SLOTS], SLOT_OMAP_TO_SOURCE);

	uint32_t header_stream = slot_stream(parts[SLOTS], SLOT_ORIGINAL_SECTION_HEADERS);
	if (!msf_stream_size(msf, header_stream))
		header_stream = slot_stream(parts[SLOTS], SLOT_SECTION_HEADERS);
	struct bytes headers;
	TRY(msf_read_stream(msf, header_stream, &dbi->copies, &headers));
	TRY(headers.size ? read_section_headers(dbi, headers)
			 : read_section_map(dbi, parts[SECTION_MAP]));
	TRY(read_modules(dbi, parts[MODULES]));
	return read_contributions(dbi, parts[CONTRIBUTIONS]);
}

void dbi_deinit(struct dbi *dbi)
{
	vector_deinit(&dbi->sections);
	vector_deinit(&dbi->modules);
	range_map_deinit(&dbi->contributions);
	arena_deinit(&dbi->copies);
}
