#include "symbols/index/index.h"

#include <elf.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/map.h"
#include "symbols/index/rows.h"

struct index {
	struct bytes data;
	struct bytes sections[INDEX_SECTION_COUNT];
	struct row_table tables[INDEX_SECTION_COUNT];
	struct index_info info;
	uint64_t checksum, last_word; // as they were when it was opened
	struct bytes mapping;	      // empty if `data` is borrowed

	// The first of joined pieces owns the others.
	struct index *next_piece;
	VECTOR(struct index *) pieces;
	struct map piece_of_block;
};

bool index_probe(struct bytes head)
{
	return bytes_starts_with(head, INDEX_MAGIC);
}

static const char *read_text(struct cursor *cursor)
{
	return (const char *)cursor_cstring(cursor).data;
}

static void read_identity(struct cursor *cursor, struct identity *out)
{
	uint32_t kind = cursor_le32(cursor);
	uint32_t size = cursor_le32(cursor);
	if (kind > IDENTITY_PE || size > IDENTITY_MOST_BYTES) {
		cursor_fail(cursor);
		return;
	}
	out->kind = kind;
	out->size = size;
	cursor_copy(cursor, out->bytes, size);
	out->age = cursor_le32(cursor);
	out->timestamp = cursor_le32(cursor);
	out->image_size = cursor_le32(cursor);
	out->name = read_text(cursor);
}

static void read_segments(struct cursor *cursor, struct segment_table *out)
{
	uint32_t count = cursor_le32(cursor);
	if (count > SEGMENTS_MOST)
		cursor_fail(cursor);
	for (; out->count < count && !cursor_failed(cursor); out->count++) {
		struct segment *segment = &out->items[out->count];
		segment->address = cursor_le64(cursor);
		segment->offset = cursor_le64(cursor);
		segment->size = cursor_le64(cursor);
		segment->executable = cursor_le32(cursor);
	}
}

static struct symfold_error *read_info(struct bytes section, struct index_info *out,
				       uint32_t *revision_out)
{
	struct cursor cursor = cursor_over(section);
	uint32_t flags = cursor_le32(&cursor);
	uint32_t richness = cursor_le32(&cursor);
	out->machine = cursor_le32(&cursor);
	out->text_address = cursor_le64(&cursor);
	out->stext_address = cursor_le64(&cursor);
	read_identity(&cursor, &out->id);
	read_segments(&cursor, &out->segments);
	out->source = read_text(&cursor);
	out->warning = read_text(&cursor);
	out->missing_units = flags & INDEX_LACKS_FILES ? read_text(&cursor) : "";
	out->code_digest = cursor_left(&cursor) ? cursor_le64(&cursor) : 0;
	if (cursor_failed(&cursor) || richness > RICHNESS_DEBUG_INFO)
		return error_create(ERROR_DAMAGED, "the index's description is damaged");
	out->richness = richness;
	*revision_out = flags >> INDEX_REVISION_SHIFT;
	out->partial = flags & INDEX_PARTIAL;
	out->is_detailed = flags & INDEX_DETAILED;
	out->lacks_files = flags & INDEX_LACKS_FILES;
	out->segments.offsets_known = flags & INDEX_OFFSETS_KNOWN;
	return NULL;
}

static uint64_t last_word(struct bytes data)
{
	return load_le64(data.data + data.size - sizeof(uint64_t));
}

// Revision 0 took no account of the stubs that these kernels put before a module's code, so
// nearly all its names for such a module are wrong. A module is the ELF file with no segments.
static bool was_laid_out_wrongly(const struct index_info *info)
{
	return !info->segments.count &&
	       (info->machine == EM_AARCH64 || info->machine == EM_ARM ||
		info->machine == EM_RISCV || info->machine == EM_LOONGARCH);
}

static const uint8_t column_counts[INDEX_SECTION_COUNT] = {
	[INDEX_SPANS] = SPAN_COLUMNS,	  [INDEX_LINES] = LINE_COLUMNS,
	[INDEX_SCOPES] = SCOPE_COLUMNS,	  [INDEX_BOUNDS] = BOUND_COLUMNS,
	[INDEX_BLOCKS] = BLOCK_COLUMNS,	  [INDEX_COLUMNS] = COLUMN_COLUMNS,
	[INDEX_SYMBOLS] = SYMBOL_COLUMNS, [INDEX_EXPORTS] = SYMBOL_COLUMNS,
};

// The tables of version 1 have no header, and are otherwise the same.
static const struct table_header headers_of_version_1[INDEX_BOUNDS] = {
	[INDEX_SPANS].widths = {8, 4},
	[INDEX_LINES].widths = {8, 4, 4},
	[INDEX_SCOPES].widths = {4, 4, 4, 4},
};

// False if it is damaged. A section that is empty or no table gives an empty one.
static bool read_table(struct bytes content, enum index_section section, uint64_t version,
		       struct row_table *out)
{
	if (!column_counts[section] || !content.size)
		return true;
	struct cursor cursor = cursor_over(content);
	struct table_header header;
	if (version == 1) {
		header = headers_of_version_1[section];
	} else {
		header.base = cursor_le64(&cursor);
		cursor_copy(&cursor, header.widths, sizeof(header.widths));
	}
	for (size_t column = 0; column < column_counts[section]; column++) {
		unsigned width = header.widths[column];
		if (!width || width > sizeof(uint64_t))
			return false;
		out->row_bytes += width;
		out->ends[column] = out->row_bytes;
		out->unused_bits[column] = 64 - 8 * width;
	}
	out->base = header.base;
	out->rows = cursor_rest(&cursor).data;
	out->count = cursor_left(&cursor) / out->row_bytes;
	return true;
}

static struct symfold_error *load(struct index *index, struct bytes data)
{
	if (!index_probe(data))
		return error_create(ERROR_DAMAGED, "not a symbol index");
	struct cursor cursor = cursor_over(data);
	cursor_skip(&cursor, strlen(INDEX_MAGIC));
	uint64_t version = cursor_le64(&cursor);
	uint64_t checksum = cursor_le64(&cursor);
	if (cursor_failed(&cursor))
		return cursor_error(&cursor, "the index");
	if (version < INDEX_OLDEST_VERSION || version > INDEX_VERSION)
		return error_create(ERROR_UNSUPPORTED, "the index has version %" PRIu64 ", not %d",
				    version, INDEX_VERSION);
	if (checksum != index_checksum(data))
		return error_create(ERROR_DAMAGED, "the index fails its checksum");

	for (size_t i = 0; i < (version == 1 ? INDEX_BOUNDS : INDEX_SECTION_COUNT); i++) {
		uint64_t offset = cursor_le64(&cursor);
		uint64_t size = cursor_le64(&cursor);
		if (cursor_failed(&cursor) || offset % INDEX_ALIGNMENT ||
		    offset < INDEX_DIRECTORY_AT ||
		    !bytes_slice(data, offset, size, &index->sections[i]) ||
		    !read_table(index->sections[i], i, version, &index->tables[i]))
			return error_create(ERROR_DAMAGED, "the index's directory is damaged");
	}
	uint32_t revision;
	TRY(read_info(index->sections[INDEX_INFO], &index->info, &revision));
	index->data = data;
	index->checksum = checksum;
	index->last_word = last_word(data);
	index->info.unwind_table = index->sections[INDEX_UNWIND];
	index->info.is_outdated = version < INDEX_VERSION || revision < INDEX_REVISION ||
				  load_le32(index->sections[INDEX_INFO].data) & INDEX_TEXT_REMOVED;
	if (!revision && was_laid_out_wrongly(&index->info)) {
		index->tables[INDEX_SPANS].count = 0;
		index->info.richness = RICHNESS_NONE;
	}
	return NULL;
}

struct symfold_error *index_open(struct bytes data, struct index **out)
{
	SCOPED(index_destroy) struct index *index = NULL;
	TRY(ALLOCATE(index, 1));
	TRY(load(index, data));
	*out = TAKE(index);
	return NULL;
}

struct symfold_error *index_open_fd(int fd, struct index **out)
{
	struct bytes mapping;
	TRY(file_map(fd, &mapping));
	struct symfold_error *err = index_open(mapping, out);
	if (err)
		file_unmap(&mapping);
	else
		(*out)->mapping = mapping;
	return err;
}

void index_destroy(struct index *index)
{
	if (!index)
		return;
	for (size_t i = 1; i < index->pieces.count; i++)
		index_destroy(index->pieces.items[i]);
	vector_deinit(&index->pieces);
	map_deinit(&index->piece_of_block);
	file_unmap(&index->mapping);
	free(index);
}

const struct index_info *index_info(const struct index *index)
{
	return &index->info;
}

struct bytes index_bytes(const struct index *index)
{
	return index->data;
}

struct bytes index_section(const struct index *index, enum index_section section)
{
	return index->sections[section];
}

const struct row_table *index_table(const struct index *index, enum index_section section)
{
	return &index->tables[section];
}

struct symfold_error *index_check_unchanged(const struct index *index)
{
	// A rewrite changes the checksum at the start, and a truncation takes the end away.
	if (last_word(index->data) != index->last_word ||
	    load_le64(index->data.data + INDEX_CHECKSUM_AT) != index->checksum)
		return error_create(ERROR_DAMAGED,
				    "a symbol index in the cache changed while it was being read");
	return NULL;
}

// What one piece lost, the joined index has lost.
static void add_losses(struct index_info *joined, const struct index_info *piece)
{
	if (!*joined->warning)
		joined->warning = piece->warning;
	if (!*joined->missing_units)
		joined->missing_units = piece->missing_units;
	joined->lacks_files |= piece->lacks_files;
}

struct symfold_error *index_add_piece(struct index **joined, struct index *piece)
{
	struct index *first = *joined = *joined ?: piece;
	size_t number = first->pieces.count;
	struct symfold_error *err = vector_push(&first->pieces, piece);
	if (err) {
		index_destroy(piece == first ? TAKE(*joined) : piece);
		return err;
	}
	if (number)
		first->pieces.items[number - 1]->next_piece = piece;
	add_losses(&first->info, &piece->info);
	const struct row_table *blocks = &piece->tables[INDEX_BLOCKS];
	for (size_t row = 0; row < blocks->count; row++)
		TRY(map_set(&first->piece_of_block, row_address(blocks, row) / INDEX_BLOCK_BYTES,
			    number));
	return NULL;
}

size_t index_piece_count(const struct index *joined)
{
	return joined->pieces.count;
}

bool index_covers(const struct index *joined, uint64_t address)
{
	return map_find(&joined->piece_of_block, address / INDEX_BLOCK_BYTES);
}

const struct index *index_piece_at(const struct index *index, uint64_t address)
{
	const uint64_t *number =
		index->next_piece ? map_find(&index->piece_of_block, address / INDEX_BLOCK_BYTES)
				  : NULL;
	return number ? index->pieces.items[*number] : index;
}

const struct index *index_next_piece(const struct index *piece)
{
	return piece->next_piece;
}
