#include "symbols/pdb/pdb.h"

#include "base/limits.h"
#include "symbols/pdb/omap.h"
#include "symbols/pdb/procedures.h"
#include "symbols/pdb/publics.h"
#include "symbols/pdb/source_files.h"

enum {
	INFO_HEADER_BYTES = 28,
	DBI_AGE_OFFSET = 8,
	// Real files need less than one unit of work for each byte.
	WORK_PER_BYTE = 64,
};

static const struct {
	const char *magic, *description;
} other_kinds[] = {
	{"Microsoft MSFZ Container",
	 "a compressed PDB (MSFZ container), which must be unpacked first"},
	{"Microsoft C/C++ program database 2.00", "a PDB in the format of Visual C++ 6 and older"},
};

static const char *other_kind(struct bytes head)
{
	for (size_t i = 0; i < ARRAY_LENGTH(other_kinds); i++) {
		if (bytes_starts_with(head, other_kinds[i].magic))
			return other_kinds[i].description;
	}
	return NULL;
}

bool pdb_probe(struct bytes head)
{
	return bytes_starts_with(head, MSF_MAGIC) || other_kind(head);
}

uint64_t pdb_stated_size(struct bytes head)
{
	enum { BLOCK_SIZE_AT = 32 };
	if (!bytes_starts_with(head, MSF_MAGIC))
		return UINT64_MAX;
	struct cursor cursor = cursor_over(bytes_skip(head, BLOCK_SIZE_AT));
	uint64_t block_size = cursor_le32(&cursor);
	cursor_skip(&cursor, 4); // the map of free blocks
	return block_size * cursor_le32(&cursor) ?: 1;
}

static struct symfold_error *open_container(struct bytes file, struct msf *msf)
{
	if (!bytes_starts_with(file, MSF_MAGIC))
		return error_create(ERROR_UNSUPPORTED, "%s", other_kind(file) ?: "not a PDB");
	return msf_init(msf, file);
}

struct symfold_error *pdb_identity(struct bytes file, struct identity *out)
{
	SCOPED_VALUE(msf_deinit) struct msf msf = {0};
	SCOPED_VALUE(arena_deinit) struct arena copies = {0};
	TRY(open_container(file, &msf));
	struct bytes info;
	TRY(msf_read(&msf, PDB_INFO_STREAM, 0, INFO_HEADER_BYTES, &copies, &info));
	// Tools that edit a PDB raise only this age. The image has the DBI stream's.
	struct bytes age = bytes_skip(info, 8);
	if (msf_stream_size(&msf, PDB_DBI_STREAM))
		TRY(msf_read(&msf, PDB_DBI_STREAM, DBI_AGE_OFFSET, 4, &copies, &age));
	*out = identity_of_pdb(info.data + 12, load_le32(age.data), NULL);
	return NULL;
}

static enum index_richness richness_of(const struct dbi *dbi)
{
	VECTOR_FOR_EACH(module, &dbi->modules) {
		if (module->subsections_size)
			return RICHNESS_DEBUG_INFO;
	}
	return RICHNESS_SYMBOLS;
}

enum index_richness pdb_richness(struct bytes file)
{
	SCOPED_VALUE(msf_deinit) struct msf msf = {0};
	SCOPED_VALUE(dbi_deinit) struct dbi dbi = {0};
	SCOPED(error_destroy)
	struct symfold_error *err = open_container(file, &msf) ?: dbi_init(&dbi, &msf);
	return err ? RICHNESS_NONE : richness_of(&dbi);
}

// Steps through the hash table of named streams, which is in the info stream.
struct named_streams {
	struct cursor entries;
	struct bytes names;
	uint32_t left;
};

static struct symfold_error *named_streams_open(const struct msf *msf, struct arena *copies,
						struct named_streams *out)
{
	struct bytes info;
	TRY(msf_read_stream(msf, PDB_INFO_STREAM, copies, &info));
	struct cursor *cursor = &out->entries;
	*cursor = cursor_over(bytes_skip(info, INFO_HEADER_BYTES));
	out->names = cursor_bytes(cursor, cursor_le32(cursor));
	out->left = cursor_le32(cursor);
	cursor_skip(cursor, 4);			      // capacity
	cursor_array(cursor, cursor_le32(cursor), 4); // slots in use
	cursor_array(cursor, cursor_le32(cursor), 4); // deleted slots
	return NULL;
}

// False at the end, where `entries` has failed if the table was cut short.
static bool named_streams_next(struct named_streams *streams, struct bytes *name_out,
			       uint32_t *stream_out)
{
	if (!streams->left)
		return false;
	streams->left--;
	struct bytes name = bytes_head(bytes_skip(streams->names, cursor_le32(&streams->entries)),
				       LIMIT_SOURCE_PATH_BYTES);
	*name_out = bytes_head(name, bytes_find(name, '\0'));
	*stream_out = cursor_le32(&streams->entries);
	return !cursor_failed(&streams->entries);
}

// "/names" holds the file names.
static struct symfold_error *load_named_streams(struct pdb_reader *reader)
{
	struct named_streams streams;
	TRY(named_streams_open(&reader->msf, &reader->arena, &streams));
	struct bytes name;
	for (uint32_t stream; named_streams_next(&streams, &name, &stream);) {
		TRY(source_files_see_stream(reader, name, stream));
		if (!bytes_is(name, "/names") || reader->strings.data)
			continue;
		struct bytes table;
		TRY(msf_read_stream(&reader->msf, stream, &reader->arena, &table));
		struct cursor strings = cursor_over(bytes_skip(table, 8));
		reader->strings = cursor_bytes(&strings, cursor_le32(&strings));
	}
	return NULL;
}

struct symfold_error *pdb_find_source_text(struct bytes content, bool *found)
{
	SCOPED_VALUE(msf_deinit) struct msf msf = {0};
	SCOPED_VALUE(arena_deinit) struct arena copies = {0};
	struct named_streams streams;
	TRY(open_container(content, &msf));
	TRY(named_streams_open(&msf, &copies, &streams));
	struct bytes name;
	for (uint32_t stream; named_streams_next(&streams, &name, &stream);)
		TRY(source_files_find_text(&msf, name, stream, found));
	return cursor_failed(&streams.entries)
		       ? cursor_error(&streams.entries, "the PDB's table of named streams")
		       : NULL;
}

// Marks the modules that contributed a wanted address. If none claims some
// wanted address, any of them might describe it.
static struct symfold_error *choose_modules(struct pdb_reader *reader, bool *chosen)
{
	const struct dbi *dbi = &reader->dbi;
	VECTOR_FOR_EACH(section, &dbi->sections) {
		for (uint64_t start = section->start, end;
		     section->executable && start < section->end; start = end) {
			TRY(pdb_spend(reader, 1));
			const struct range *next = range_map_next(&dbi->contributions, start);
			bool claimed = next && next->start <= start;
			end = claimed ? next->end
			      : next  ? MIN_OF(next->start, section->end)
				      : section->end;
			if (!omap_wants(reader, start, end))
				continue;
			if (!claimed) {
				memset(chosen, true, dbi->modules.count);
				return NULL;
			}
			chosen[next->value] = true;
		}
	}
	return NULL;
}

// A damaged module costs its own details; the publics still name its code.
static struct symfold_error *index_modules(struct pdb_reader *reader, struct index_info *info)
{
	SCOPED(free) bool *chosen = NULL;
	TRY(ALLOCATE(chosen, reader->dbi.modules.count));
	TRY(choose_modules(reader, chosen));
	for (uint32_t i = 0; i < reader->dbi.modules.count; i++) {
		// With no publics, only the modules can tell whether there is native code.
		bool needed = chosen[i] || !reader->publics.count;
		SCOPED(error_destroy)
		struct symfold_error *err = needed ? procedures_index(reader, i) : NULL;
		if (error_is(err, ERROR_DAMAGED) || error_is(err, ERROR_TRUNCATED))
			info->warning =
				"the PDB has damaged modules, whose code has only public names";
		else if (err)
			return TAKE(err);
	}
	return NULL;
}

static void reader_deinit(struct pdb_reader *reader)
{
	msf_deinit(&reader->msf);
	dbi_deinit(&reader->dbi);
	arena_deinit(&reader->arena);
	vector_deinit(&reader->omap);
	vector_deinit(&reader->publics);
	vector_deinit(&reader->procedure_starts);
	vector_deinit(&reader->types.hints);
	vector_deinit(&reader->ids.hints);
	map_deinit(&reader->inlinee_names);
	string_pool_deinit(&reader->names);
	string_pool_deinit(&reader->module_names);
	map_deinit(&reader->modules_by_name);
	map_deinit(&reader->exports);
	source_link_deinit(&reader->source_link);
	srcsrv_deinit(&reader->srcsrv);
	map_deinit(&reader->embedded_files);
	map_deinit(&reader->described_files);
}

struct symfold_error *pdb_index(struct bytes file, struct index_builder *builder,
				struct index_info *info)
{
	SCOPED_VALUE(reader_deinit)
	struct pdb_reader reader = {
		.builder = builder,
		.work_left = (uint64_t)file.size * WORK_PER_BYTE,
	};
	TRY(open_container(file, &reader.msf));
	TRY(dbi_init(&reader.dbi, &reader.msf));
	TRY(load_named_streams(&reader));
	TRY(omap_load(&reader));
	SCOPED(error_destroy) struct symfold_error *publics_fault = publics_load(&reader);
	if (error_is_fatal(publics_fault))
		return TAKE(publics_fault);
	if (publics_fault) {
		reader.publics.count = 0;
		info->warning =
			"the PDB's public symbols are damaged, so only procedures have names";
	}
	info->richness = richness_of(&reader.dbi);
	TRY(index_modules(&reader, info));
	if (!reader.publics.count && !reader.procedure_starts.count)
		return TAKE(publics_fault)
			       ?: error_create(
					  ERROR_UNSUPPORTED,
					  "a PDB with no native code, such as a .NET assembly's");
	TRY(publics_index(&reader));
	return pdb_spend(&reader, 1); // an OMAP walk may have run out
}
