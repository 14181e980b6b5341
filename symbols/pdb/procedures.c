#include "symbols/pdb/procedures.h"

#include "symbols/pdb/omap.h"
#include "symbols/pdb/procedure_frames.h"
#include "symbols/pdb/publics.h"

enum {
	S_THUNK32 = 0x1102,
	S_LPROC32 = 0x110f,
	S_GPROC32 = 0x1110,
	S_TRAMPOLINE = 0x112c,
	S_SEPCODE = 0x1132,
	S_LPROC32_ID = 0x1146,
	S_GPROC32_ID = 0x1147,
	S_LPROC32_DPC = 0x1155,
	S_LPROC32_DPC_ID = 0x1156,
	SIGNATURE_BYTES = 4,
};

struct listed_code {
	struct procedure procedure;
	// For code with no name of its own: where the function that names it starts.
	uint64_t named_after;
};

struct listing {
	VECTOR(struct listed_code) code;
	struct map by_start; // to an index of `code`
	struct arena copies;
};

static void listing_deinit(struct listing *listing)
{
	vector_deinit(&listing->code);
	map_deinit(&listing->by_start);
	arena_deinit(&listing->copies);
}

// False for records that do not describe code.
static bool parse_code(const struct dbi *dbi, struct pdb_record *record, struct listed_code *out)
{
	struct cursor *body = &record->body;
	uint32_t offset, size, other_offset = 0;
	uint16_t section, other_section = 0;
	struct bytes name = BYTES_LITERAL("");
	switch (record->kind) {
	case S_LPROC32:
	case S_GPROC32:
	case S_LPROC32_ID:
	case S_GPROC32_ID:
	case S_LPROC32_DPC:
	case S_LPROC32_DPC_ID:
		cursor_skip(body, 12); // links to other records
		size = cursor_le32(body);
		cursor_skip(body, 12); // prologue, epilogue and type
		offset = cursor_le32(body);
		section = cursor_le16(body);
		cursor_skip(body, 1);
		name = cursor_cstring(body);
		break;
	case S_THUNK32:
		cursor_skip(body, 12);
		offset = cursor_le32(body);
		section = cursor_le16(body);
		size = cursor_le16(body);
		cursor_skip(body, 1);
		name = cursor_cstring(body);
		break;
	case S_TRAMPOLINE:
	case S_SEPCODE:
		cursor_skip(body, record->kind == S_SEPCODE ? 8 : 2);
		size = record->kind == S_SEPCODE ? cursor_le32(body) : cursor_le16(body);
		cursor_skip(body, record->kind == S_SEPCODE ? 4 : 0);
		offset = cursor_le32(body);
		other_offset = cursor_le32(body);
		section = cursor_le16(body);
		other_section = cursor_le16(body);
		break;
	default:
		return false;
	}
	uint64_t start = dbi_code_address(dbi, section, offset);
	*out = (struct listed_code){
		.procedure = {.start = start, .end = saturating_add(start, size), .name = name},
		.named_after = dbi_code_address(dbi, other_section, other_offset),
	};
	return true;
}

static struct symfold_error *list_code(struct pdb_reader *reader, uint32_t module,
				       struct listed_code code, struct listing *listing)
{
	uint64_t start = code.procedure.start;
	// Code that was folded into another module's is left to that module, so that
	// its name does not depend on which modules are read.
	const struct range *owner = range_map_find(&reader->dbi.contributions, start);
	if (start == code.procedure.end || (owner && owner->value != module))
		return NULL;
	uint32_t same = map_find_id(&listing->by_start, start);
	if (same != NO_ID) {
		struct procedure *first = &listing->code.items[same].procedure;
		first->folded |= !bytes_equal(first->name, code.procedure.name);
		return NULL;
	}
	TRY(map_set(&listing->by_start, start, listing->code.count));
	TRY(vector_push(&reader->procedure_starts, start));
	return vector_push(&listing->code, code);
}

static struct symfold_error *list_module(struct pdb_reader *reader, uint32_t number,
					 struct listing *listing)
{
	const struct pdb_module *module = &reader->dbi.modules.items[number];
	struct bytes symbols;
	TRY(msf_read(&reader->msf, module->stream, 0, module->symbols_size, &listing->copies,
		     &symbols));
	TRY(pdb_spend(reader, symbols.size));
	struct cursor records = cursor_over(bytes_skip(symbols, SIGNATURE_BYTES));

	// The records up to the next code belong to this one. Separated code gets
	// none, as it is not known what the offsets of its inline sites count from.
	struct listed_code code = {0}, next;
	for (struct pdb_record record; pdb_next_record(&records, &record);) {
		if (!parse_code(&reader->dbi, &record, &next)) {
			if (code.procedure.name.size)
				code.procedure.records.size =
					cursor_rest(&records).data - code.procedure.records.data;
			continue;
		}
		if (cursor_failed(&record.body))
			return cursor_error(&record.body, "a procedure's record");
		TRY(list_code(reader, number, code, listing));
		code = next;
		code.procedure.records = bytes_head(cursor_rest(&records), 0);
	}
	if (cursor_failed(&records))
		return cursor_error(&records, "the list of symbols");
	return list_code(reader, number, code, listing);
}

static struct procedure with_name(const struct pdb_reader *reader, const struct listing *listing,
				  const struct listed_code *code)
{
	struct procedure procedure = code->procedure;
	bool borrows = code->named_after != PDB_NO_ADDRESS;
	uint64_t function = borrows ? code->named_after : procedure.start;
	bool folded;
	struct bytes public = publics_name_at(reader, function, &folded);
	procedure.folded |= folded;
	if (borrows) {
		uint32_t parent = map_find_id(&listing->by_start, function);
		procedure.name =
			parent == NO_ID ? public : listing->code.items[parent].procedure.name;
	}
	return procedure;
}

struct symfold_error *procedures_index(struct pdb_reader *reader, uint32_t module)
{
	SCOPED_VALUE(listing_deinit) struct listing listing = {0};
	SCOPED_VALUE(subsections_deinit) struct subsections subsections = {0};
	TRY(list_module(reader, module, &listing));
	TRY(subsections_load(reader, module, &subsections));
	VECTOR_FOR_EACH(code, &listing.code) {
		if (!omap_wants(reader, code->procedure.start, code->procedure.end))
			continue;
		struct procedure procedure = with_name(reader, &listing, code);
		if (procedure.name.size)
			TRY(procedure_frames_index(reader, &subsections, &procedure));
	}
	return NULL;
}
