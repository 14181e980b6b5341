#include "symbols/pdb/omap.h"

enum { ENTRY_BYTES = 8 };

static int compare_pieces(const void *left, const void *right)
{
	const struct omap_piece *a = left, *b = right;
	return COMPARE(a->start, b->start) ?: COMPARE(a->rva, b->rva);
}

// The table that starts from RVAs is inverted, because only it has every copy
// of code that was duplicated.
struct symfold_error *omap_load(struct pdb_reader *reader)
{
	struct bytes table;
	TRY(msf_read_stream(&reader->msf, reader->dbi.omap_stream, &reader->arena, &table));
	size_t count = table.size / ENTRY_BYTES;
	if (!count)
		return vector_push(&reader->omap,
				   (struct omap_piece){0, UINT32_MAX, UINT32_MAX, 0});

	for (size_t i = 0; i < count; i++) {
		const uint8_t *entry = table.data + i * ENTRY_BYTES;
		uint64_t rva = load_le32(entry);
		uint64_t start = load_le32(entry + 4);
		uint64_t rva_end = i + 1 < count ? load_le32(entry + ENTRY_BYTES) : UINT32_MAX;
		if (rva_end < rva)
			return error_create(ERROR_DAMAGED, "the PDB's address map is out of order");
		if (start && rva_end > rva)
			TRY(vector_push(&reader->omap,
					(struct omap_piece){.start = start,
							    .end = start + rva_end - rva,
							    .rva = rva}));
	}
	vector_sort(&reader->omap, compare_pieces);
	uint64_t reach = 0;
	VECTOR_FOR_EACH(piece, &reader->omap)
		piece->reach = reach = MAX_OF(reach, piece->end);
	return NULL;
}

struct omap_walk omap_walk(struct pdb_reader *reader, uint64_t start, uint64_t end)
{
	size_t first = VECTOR_PARTITION(piece, &reader->omap, piece->reach <= start);
	return (struct omap_walk){reader, start, end, first};
}

bool omap_next(struct omap_walk *walk, uint64_t *start_out, uint64_t *end_out)
{
	struct pdb_reader *reader = walk->reader;
	// Running out of work ends the walk; the next pdb_spend() reports it.
	for (; walk->next < reader->omap.count && reader->work_left; reader->work_left--) {
		const struct omap_piece *piece = &reader->omap.items[walk->next++];
		if (piece->start >= walk->end)
			break;
		uint64_t start = MAX_OF(piece->start, walk->start);
		uint64_t end = MIN_OF(piece->end, walk->end);
		if (start < end) {
			*start_out = start - piece->start + piece->rva;
			*end_out = end - piece->start + piece->rva;
			reader->work_left--;
			return true;
		}
	}
	return false;
}

bool omap_wants(struct pdb_reader *reader, uint64_t start, uint64_t end)
{
	struct omap_walk walk = omap_walk(reader, start, end);
	while (omap_next(&walk, &start, &end)) {
		if (index_builder_wants(reader->builder, start, end))
			return true;
	}
	return false;
}
