#include "symbols/pdb/subsections.h"

#include "cache/name.h"
#include "symbols/pdb/omap.h"

enum {
	DEBUG_S_LINES = 0xf2,
	DEBUG_S_FILECHKSMS = 0xf4,
	DEBUG_S_INLINEELINES = 0xf6,
	DEBUG_S_CROSSSCOPEIMPORTS = 0xf7,
	DEBUG_S_CROSSSCOPEEXPORTS = 0xf8,
	LINE_MASK = 0xffffff,
	// These tell a debugger how to step, and are not lines.
	LINE_NEVER_STEP_INTO = 0xfeefee,
	LINE_ALWAYS_STEP_INTO = 0xf00f00,
	LINE_BLOCK_HEADER_BYTES = 12,
};

static struct symfold_error *open_subsections(struct pdb_reader *reader, uint32_t number,
					      struct arena *copies, struct cursor *out)
{
	const struct pdb_module *module = &reader->dbi.modules.items[number];
	struct bytes all;
	TRY(msf_read(&reader->msf, module->stream, module->subsections_offset,
		     module->subsections_size, copies, &all));
	*out = cursor_over(all);
	return pdb_spend(reader, all.size);
}

static bool next_subsection(struct cursor *all, uint32_t *kind_out, struct cursor *out)
{
	cursor_align(all, 4);
	if (!cursor_left(all))
		return false;
	*kind_out = cursor_le32(all);
	uint32_t size = cursor_le32(all);
	*out = cursor_over(cursor_bytes(all, size));
	return !cursor_failed(all);
}

static int compare_lines(const void *left, const void *right)
{
	const struct pdb_line *a = left, *b = right;
	return COMPARE(a->start, b->start) ?: COMPARE(a->order, b->order);
}

void pdb_lines_sort(pdb_lines *lines)
{
	vector_sort(lines, compare_lines);
}

// Adds one file's rows, each reaching to the end of the table for now.
static struct symfold_error *read_line_block(struct cursor *table, struct range code,
					     pdb_lines *lines)
{
	uint32_t file = cursor_le32(table);
	uint32_t count = cursor_le32(table);
	uint32_t size = cursor_le32(table);
	struct cursor block =
		cursor_over(cursor_bytes(table, (uint64_t)size - LINE_BLOCK_HEADER_BYTES));
	struct bytes rows = cursor_array(&block, count, 8);
	if (cursor_failed(table) || cursor_failed(&block))
		return cursor_error(table, "a line table");
	for (size_t at = 0; at < rows.size; at += 8) {
		uint64_t start = code.start + load_le32(rows.data + at);
		uint32_t line = load_le32(rows.data + at + 4) & LINE_MASK;
		if (start < code.end && line != LINE_NEVER_STEP_INTO &&
		    line != LINE_ALWAYS_STEP_INTO)
			TRY(vector_push(lines, (struct pdb_line){start, code.end, file, line,
								 (uint32_t)lines->count}));
	}
	return NULL;
}

// Folded functions each keep their table. The first is taken, like the first procedure.
static struct symfold_error *read_line_table(struct pdb_reader *reader, struct cursor table,
					     struct range_map *covered, pdb_lines *lines)
{
	uint32_t offset = cursor_le32(&table);
	uint16_t section = cursor_le16(&table);
	cursor_skip(&table, 2);
	struct range code = {.start = dbi_code_address(&reader->dbi, section, offset)};
	code.end = saturating_add(code.start, cursor_le32(&table));
	if (code.start == code.end || range_map_overlaps(covered, code.start, code.end))
		return NULL;
	TRY(range_map_set(covered, code));
	if (!omap_wants(reader, code.start, code.end))
		return NULL;
	while (cursor_left(&table))
		TRY(read_line_block(&table, code, lines));
	return NULL;
}

static struct symfold_error *read_inlinee_sources(struct cursor cursor, struct map *sources)
{
	bool has_more_files = cursor_le32(&cursor) == 1;
	while (cursor_left(&cursor)) {
		uint32_t inlinee = cursor_le32(&cursor);
		uint32_t file = cursor_le32(&cursor);
		uint32_t line = cursor_le32(&cursor);
		if (has_more_files)
			cursor_array(&cursor, cursor_le32(&cursor), 4);
		if (cursor_failed(&cursor))
			return cursor_error(&cursor, "the list of inlined functions");
		TRY(map_set(sources, inlinee, map_key(file, line)));
	}
	return NULL;
}

static struct symfold_error *read_imports(struct cursor cursor, struct subsections *out)
{
	while (cursor_left(&cursor)) {
		struct import_list list = {.module_name = cursor_le32(&cursor)};
		list.ids = cursor_array(&cursor, cursor_le32(&cursor), 4);
		if (cursor_failed(&cursor))
			return cursor_error(&cursor, "the list of imported ids");
		TRY(vector_push(&out->imports, list));
	}
	return NULL;
}

struct symfold_error *subsections_load(struct pdb_reader *reader, uint32_t module,
				       struct subsections *out)
{
	SCOPED_VALUE(range_map_deinit) struct range_map covered = {0};
	struct cursor all, body;
	TRY(open_subsections(reader, module, &out->copies, &all));
	for (uint32_t kind; next_subsection(&all, &kind, &body);) {
		if (kind == DEBUG_S_LINES)
			TRY(read_line_table(reader, body, &covered, &out->lines));
		else if (kind == DEBUG_S_FILECHKSMS)
			out->checksums = cursor_rest(&body);
		else if (kind == DEBUG_S_INLINEELINES)
			TRY(read_inlinee_sources(body, &out->inlinee_sources));
		else if (kind == DEBUG_S_CROSSSCOPEIMPORTS)
			TRY(read_imports(body, out));
	}
	if (cursor_failed(&all))
		return cursor_error(&all, "the line information");
	pdb_lines_sort(&out->lines);
	for (size_t i = 1; i < out->lines.count; i++) {
		struct pdb_line *before = &out->lines.items[i - 1];
		before->end = MIN_OF(before->end, before[1].start);
	}
	return NULL;
}

void subsections_deinit(struct subsections *subsections)
{
	vector_deinit(&subsections->lines);
	map_deinit(&subsections->inlinee_sources);
	vector_deinit(&subsections->imports);
	arena_deinit(&subsections->copies);
}

struct bytes subsections_file_name(const struct pdb_reader *reader,
				   const struct subsections *subsections, uint32_t file)
{
	struct bytes entry;
	if (!bytes_slice(subsections->checksums, file, 4, &entry))
		return BYTES_LITERAL("");
	return pdb_string(reader, load_le32(entry.data));
}

// An import list and the list of modules may spell one name in different cases.
static struct symfold_error *module_name_id(struct pdb_reader *reader, struct bytes name,
					    uint32_t *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer lower = {0};
	name_append_lower(&lower, name);
	TRY(buffer_check(&lower));
	TRY(pdb_spend(reader, name.size));
	return string_pool_intern(&reader->module_names, buffer_bytes(&lower), out);
}

static struct symfold_error *find_module(struct pdb_reader *reader, struct bytes name,
					 uint32_t *out)
{
	uint32_t id = 0;
	if (!reader->modules_by_name.entries.count) {
		for (size_t i = 0; i < reader->dbi.modules.count; i++) {
			TRY(module_name_id(reader, reader->dbi.modules.items[i].name, &id));
			bool repeated = map_find(&reader->modules_by_name, id);
			TRY(map_set(&reader->modules_by_name, id, repeated ? NO_ID : i));
		}
	}
	TRY(module_name_id(reader, name, &id));
	*out = map_find_id(&reader->modules_by_name, id);
	return NULL;
}

static struct symfold_error *load_exports(struct pdb_reader *reader, uint32_t module)
{
	uint64_t loaded_mark = map_key(module, NO_ID);
	if (map_find(&reader->exports, loaded_mark))
		return NULL;
	TRY(map_set(&reader->exports, loaded_mark, NO_ID));

	SCOPED_VALUE(arena_deinit) struct arena copies = {0};
	struct cursor all, body;
	TRY(open_subsections(reader, module, &copies, &all));
	for (uint32_t kind; next_subsection(&all, &kind, &body);) {
		while (kind == DEBUG_S_CROSSSCOPEEXPORTS && cursor_left(&body) >= 8) {
			uint32_t own_id = cursor_le32(&body);
			TRY(map_set(&reader->exports, map_key(module, own_id), cursor_le32(&body)));
		}
	}
	return NULL;
}

struct symfold_error *subsections_resolve_id(struct pdb_reader *reader,
					     const struct subsections *subsections,
					     uint32_t inlinee, uint32_t *out)
{
	bool imported = inlinee >> 31;
	size_t list = inlinee >> 20 & 0x7ff;
	size_t entry = inlinee & 0xfffff;
	*out = imported ? NO_ID : inlinee;
	if (!imported || list >= subsections->imports.count)
		return NULL;
	const struct import_list *imports = &subsections->imports.items[list];
	uint32_t module = NO_ID;
	TRY(find_module(reader, pdb_string(reader, imports->module_name), &module));
	if (module == NO_ID || entry >= imports->ids.size / 4)
		return NULL;
	TRY(load_exports(reader, module));
	*out = map_find_id(&reader->exports,
			   map_key(module, load_le32(imports->ids.data + 4 * entry)));
	return NULL;
}
