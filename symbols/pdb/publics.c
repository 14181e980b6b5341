#include "symbols/pdb/publics.h"

#include "symbols/pdb/omap.h"

enum { S_PUB32 = 0x110e, PUBLIC_CODE = 1, PUBLIC_FUNCTION = 2 };

// At one address, functions come first and then names in byte order.
static int compare_publics(const void *left, const void *right)
{
	const struct pdb_public *a = left, *b = right;
	return COMPARE(a->start, b->start)
		       ?: COMPARE(b->is_function, a->is_function) ?: bytes_compare(a->name, b->name);
}

struct symfold_error *publics_load(struct pdb_reader *reader)
{
	struct bytes stream;
	TRY(msf_read_stream(&reader->msf, reader->dbi.symbol_stream, &reader->arena, &stream));
	struct cursor records = cursor_over(stream);
	for (struct pdb_record record; pdb_next_record(&records, &record);) {
		if (record.kind != S_PUB32)
			continue;
		struct pdb_public public;
		public.is_function = cursor_le32(&record.body) & (PUBLIC_CODE | PUBLIC_FUNCTION);
		uint32_t offset = cursor_le32(&record.body);
		uint16_t section = cursor_le16(&record.body);
		public.name = cursor_cstring(&record.body);
		public.start = dbi_code_address(&reader->dbi, section, offset);
		if (!public.name.size || public.start == PDB_NO_ADDRESS)
			continue;
		public.limit = reader->dbi.sections.items[section - 1].end;
		TRY(vector_push(&reader->publics, public));
	}
	// Without the rest, each public would take in the code of those that are lost.
	if (cursor_failed(&records))
		return cursor_error(&records, "the PDB's stream of public symbols");
	vector_sort(&reader->publics, compare_publics);
	return NULL;
}

static bool is_folded(const struct pdb_reader *reader, size_t first)
{
	const struct pdb_public *public = &reader->publics.items[first];
	return first + 1 < reader->publics.count && public[1].start == public->start &&
	       public[1].is_function;
}

struct bytes publics_name_at(const struct pdb_reader *reader, uint64_t address, bool *folded_out)
{
	size_t first = VECTOR_PARTITION(public, &reader->publics, public->start < address);
	bool found = first < reader->publics.count && reader->publics.items[first].start == address;
	*folded_out = found && is_folded(reader, first);
	return found ? reader->publics.items[first].name : BYTES_LITERAL("");
}

// `next` is the first public at a higher address.
static uint64_t public_end(const struct pdb_reader *reader, const struct pdb_public *public,
			   size_t next)
{
	uint64_t end = public->limit;
	if (next < reader->publics.count)
		end = MIN_OF(end, reader->publics.items[next].start);
	const u64_vector *starts = &reader->procedure_starts;
	size_t procedure = VECTOR_PARTITION(start, starts, *start <= public->start);
	if (procedure < starts->count)
		end = MIN_OF(end, starts->items[procedure]);
	const struct range *contribution =
		range_map_next(&reader->dbi.contributions, public->start);
	if (contribution)
		end = MIN_OF(end, contribution->start <= public->start ? contribution->end
								       : contribution->start);
	return end;
}

struct symfold_error *publics_index(struct pdb_reader *reader)
{
	vector_sort(&reader->procedure_starts, compare_u64);
	for (size_t first = 0, next = 0; first < reader->publics.count; first = next) {
		const struct pdb_public *public = &reader->publics.items[first];
		while (next < reader->publics.count &&
		       reader->publics.items[next].start == public->start)
			next++;
		struct index_symbol symbol = {.name = public->name,
					      .ambiguous = is_folded(reader, first)};
		struct omap_walk walk =
			omap_walk(reader, public->start, public_end(reader, public, next));
		for (uint64_t end; omap_next(&walk, &symbol.start, &end);) {
			symbol.size = end - symbol.start;
			TRY(pdb_spend(reader, symbol.name.size));
			TRY(index_builder_add_symbol(reader->builder, &symbol));
		}
	}
	return NULL;
}
