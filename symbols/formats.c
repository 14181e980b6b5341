#include "symbols/formats.h"

#include <stdio.h>

#include "base/cursor.h"
#include "base/limits.h"
#include "base/text.h"
#include "cache/cabinet.h"
#include "symbols/breakpad/breakpad.h"
#include "symbols/coff/coff.h"
#include "symbols/coff/coff_index.h"
#include "symbols/elf/elf_index.h"
#include "symbols/kernel/kallsyms.h"
#include "symbols/mach_o/mach_o.h"
#include "symbols/mach_o/mach_o_index.h"
#include "symbols/pdb/pdb.h"
#include "symbols/pdb/pe.h"
#include "symbols/portable_pdb/portable_pdb.h"

// They need libdwarf, which only the indexer links. In other programs they are NULL.
#pragma weak coff_find_source_text
#pragma weak coff_index
#pragma weak elf_find_source_text
#pragma weak elf_index
#pragma weak mach_o_find_source_text
#pragma weak mach_o_index

// Follows the hash, to tell it from a linker's build id.
#define CONTENT_HASH_TAG "no-build-id!"

static struct identity identity_of_content(struct bytes content)
{
	struct hash128 hash = hash_bytes128(content, 0);
	uint64_t words[] = {htole64(hash.low), htole64(hash.high)};
	uint8_t bytes[sizeof(words) + sizeof(CONTENT_HASH_TAG) - 1];
	memcpy(bytes, words, sizeof(words));
	memcpy(bytes + sizeof(words), CONTENT_HASH_TAG, sizeof(bytes) - sizeof(words));
	return identity_of_build_id(bytes_of(bytes, sizeof(bytes)));
}

bool identity_is_content_hash(const struct identity *id)
{
	return id->kind == IDENTITY_BUILD_ID &&
	       bytes_is(bytes_skip(bytes_of(id->bytes, id->size), sizeof(struct hash128)),
			CONTENT_HASH_TAG);
}

static void set_pdb_name(struct symbol_file *file, struct bytes path)
{
	snprintf(file->pdb_name, sizeof(file->pdb_name), "%.*s",
		 BYTES_FORMAT(text_base_name(path)));
}

static struct symfold_error *examine_elf(struct bytes content, struct symbol_file *out)
{
	TRY(elf_probe_bytes(content, &out->headers));
	out->kind = out->headers.has_code ? CACHE_BINARY : CACHE_DEBUG_FILE;
	out->id = out->headers.id.kind ? out->headers.id : identity_of_content(content);
	out->richness = out->headers.richness;
	return NULL;
}

static struct symfold_error *examine_mach_o(struct bytes content, struct symbol_file *out)
{
	SCOPED_VALUE(mach_o_deinit) struct mach_o image = {0};
	TRY(mach_o_parse(content, &image));
	out->kind = image.is_dsym ? CACHE_DEBUG_FILE : CACHE_BINARY;
	out->id = image.id.kind ? image.id : identity_of_content(content);
	out->richness = image.has_dwarf		  ? RICHNESS_DEBUG_INFO
			: image.has_local_symbols ? RICHNESS_SYMBOLS
						  : RICHNESS_EXPORTS;
	out->headers.segments =
		(struct segment_table){.items = {image.text}, .count = 1, .offsets_known = true};
	return NULL;
}

static struct symfold_error *examine_pdb(struct bytes content, struct symbol_file *out)
{
	TRY(pdb_identity(content, &out->id));
	out->kind = CACHE_PDB;
	out->richness = pdb_richness(content);
	return NULL;
}

static struct symfold_error *examine_portable_pdb(struct bytes content, struct symbol_file *out)
{
	out->kind = CACHE_PDB;
	out->richness = RICHNESS_DEBUG_INFO;
	return portable_pdb_identity(content, &out->id);
}

static struct symfold_error *examine_pe(struct bytes content, struct symbol_file *out)
{
	struct pe_identity pe;
	struct pe_layout layout;
	TRY(pe_identity(content, &pe) ?: pe_layout(content, &layout));
	out->kind = CACHE_PE;
	out->id = pe.image;
	out->richness = coff_richness(&layout);
	// Beside a PDB, the DWARF may be only that of a static library, and must not hide the PDB.
	if (pe.pdb.kind && *pe.pdb.name)
		out->richness = MIN_OF(out->richness, RICHNESS_SYMBOLS);
	// Go writes no timestamp, and reproducible builds always write the same one.
	if (!pe.pdb.kind && (out->richness > RICHNESS_EXPORTS || !pe.image.timestamp))
		out->headers.code_digest = hash_bytes(content, 0);
	out->image_base = pe.image_base;
	out->pdb_id = pe.pdb;
	out->pdb_id.name = NULL;
	set_pdb_name(out, bytes_of_string(pe.pdb.name));
	return NULL;
}

static struct symfold_error *examine_breakpad(struct bytes content, struct symbol_file *out)
{
	struct breakpad_module module;
	TRY(breakpad_module(content, &module));
	out->kind = CACHE_BREAKPAD;
	out->id = module.id.kind ? module.id : identity_of_content(content);
	out->richness = breakpad_richness(content);
	set_pdb_name(out, module.name);
	return NULL;
}

static uint64_t any_size(struct bytes head)
{
	return UINT64_MAX;
}

static uint64_t size_with_32_bit_offsets(struct bytes head)
{
	return UINT32_MAX;
}

static struct symfold_error *index_pdb(struct index_job *job)
{
	return pdb_index(job->files[FILE_DEBUG].content, job->builder, &job->info);
}

static struct symfold_error *index_breakpad(struct index_job *job)
{
	return breakpad_index(job->files[FILE_DEBUG].content, job->builder, &job->info);
}

static const struct symbol_format formats[] = {
	{
		.name = "ELF",
		.probe = elf_has_magic,
		.stated_size = elf_stated_size,
		.examine = examine_elf,
		.index = elf_index,
		.find_source_text = elf_find_source_text,
		.gives_details = true,
	},
	{
		.name = "Mach-O",
		.probe = mach_o_probe,
		.stated_size = any_size,
		.list_parts = mach_o_list_slices,
		.examine = examine_mach_o,
		.index = mach_o_index,
		.find_source_text = mach_o_find_source_text,
		.gives_details = true,
	},
	{
		.name = "PDB",
		.probe = pdb_probe,
		.stated_size = pdb_stated_size,
		.examine = examine_pdb,
		.index = index_pdb,
		.find_source_text = pdb_find_source_text,
	},
	{
		.name = "portable PDB",
		.probe = portable_pdb_probe,
		.stated_size = size_with_32_bit_offsets,
		.examine = examine_portable_pdb,
		.index = portable_pdb_index,
		.find_source_text = portable_pdb_find_source_text,
	},
	{
		.name = "PE",
		.probe = pe_probe,
		.stated_size = size_with_32_bit_offsets,
		.examine = examine_pe,
		.index = coff_index,
		.find_source_text = coff_find_source_text,
		.gives_details = true,
	},
	{
		.name = "Breakpad",
		.probe = breakpad_probe,
		.stated_size = any_size,
		.examine = examine_breakpad,
		.index = index_breakpad,
		.counts_from_lowest_segment = true,
	},
	// It has no identity, so it is never taken for a module's file by its content.
	{.name = KALLSYMS_FORMAT, .index = kallsyms_index_job},
};

const struct symbol_format *symbol_format_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
		if (!strcmp(formats[i].name, name))
			return &formats[i];
	}
	return NULL;
}

static const struct symbol_format *format_of(struct bytes head)
{
	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
		if (formats[i].probe && formats[i].probe(head))
			return &formats[i];
	}
	return NULL;
}

static struct symfold_error *unknown_format(void)
{
	SCOPED_VALUE(buffer_deinit) struct buffer names = {0};
	const char *last = NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
		if (!formats[i].probe)
			continue;
		if (last)
			buffer_printf(&names, "%s%s", buffer_size(&names) ? ", " : "", last);
		last = formats[i].name;
	}
	return error_create(ERROR_UNSUPPORTED, "not an %s or %s file", buffer_string(&names), last);
}

struct symfold_error *symbol_file_list_parts(struct bytes content, struct file_parts *out)
{
	const struct symbol_format *format = format_of(content);
	out->count = 0;
	return format && format->list_parts ? format->list_parts(content, out) : NULL;
}

static struct symfold_error *examine_part(struct bytes whole, struct bytes content,
					  struct symbol_file *out)
{
	*out = (struct symbol_file){
		.path = out->path,
		.source = out->source,
		.in_cache = out->in_cache,
		.size = out->size,
		.modified_unix_ns = out->modified_unix_ns,
		.fd = out->fd,
		.format = format_of(content),
		.part_offset = content.size ? (size_t)(content.data - whole.data) : 0,
		.part_size = content.size,
	};
	if (!content.size)
		return error_create(ERROR_UNSUPPORTED, "the file is empty");
	return out->format ? out->format->examine(content, out) : unknown_format();
}

struct symfold_error *symbol_file_examine_for(struct bytes content, const struct identity *wanted,
					      struct symbol_file *out)
{
	struct file_parts parts;
	TRY(symbol_file_list_parts(content, &parts));
	for (size_t i = 1; wanted->kind && i < parts.count; i++) {
		SCOPED(error_destroy)
		struct symfold_error *err = examine_part(content, parts.items[i].content, out);
		if (!err && identity_equal(&out->id, wanted))
			return NULL;
	}
	return examine_part(content, parts.count ? parts.items[0].content : content, out);
}

struct symfold_error *symbol_file_examine(struct bytes content, struct symbol_file *out)
{
	return symbol_file_examine_for(content, &(struct identity){0}, out);
}

uint64_t symbol_file_most_bytes(struct bytes head)
{
	enum { CABINET_SIZE_AT = 8 };
	const struct symbol_format *format = format_of(head);
	uint64_t size = format ? format->stated_size(head) : 0;
	// These kinds of PDB are not read, but the user should be told which one it was.
	if (!format && bytes_starts_with(head, "Microsoft "))
		return UINT64_MAX;
	if (cabinet_probe(head)) {
		struct cursor cursor = cursor_over(bytes_skip(head, CABINET_SIZE_AT));
		size = cursor_le32(&cursor) ?: 1;
	}
	return size ? saturating_add(size, LIMIT_DOWNLOAD_TRAILER_BYTES) : 0;
}

const struct symbol_file *symbol_files_richest(const struct symbol_file *binary,
					       const struct symbol_file *debug)
{
	return debug && (!binary || debug->richness > binary->richness) ? debug : binary;
}

static void count_from_lowest_segment(struct segment_table *table)
{
	uint64_t lowest = segment_table_lowest_address(table);
	for (uint32_t i = 0; i < table->count; i++)
		table->items[i].address -= lowest;
}

struct index_info symbol_files_describe(const struct symbol_file *binary,
					const struct symbol_file *debug)
{
	const struct symbol_file *richest = symbol_files_richest(binary, debug);
	if (!richest)
		return (struct index_info){.warning = ""};
	const struct symbol_file *layout = binary ?: richest;
	struct index_info info = {
		.richness = richest->richness,
		.source = richest->source,
		.warning = "",
		.machine = layout->headers.machine,
		.segments = layout->headers.segments,
		.code_digest = layout->headers.code_digest,
	};
	if (richest->format->counts_from_lowest_segment)
		count_from_lowest_segment(&info.segments);
	return info;
}

struct symfold_error *symbol_file_match(const struct symbol_file *file, const struct identity *id)
{
	if (identity_equal(&file->id, id) || identity_equal(&file->pdb_id, id))
		return NULL;
	if (file->kind == CACHE_BREAKPAD &&
	    breakpad_matches(&(struct breakpad_module){.id = file->id}, id))
		return NULL;
	if (identity_is_content_hash(&file->id))
		return error_create(ERROR_NOT_FOUND, "another build (it has no build id)");
	if (file->id.kind == IDENTITY_PDB && identity_is_portable_pdb(id) &&
	    !memcmp(file->id.bytes, id->bytes, GUID_BYTES))
		return error_create(ERROR_UNSUPPORTED,
				    "a Windows PDB, whose managed lines are not read; build with "
				    "<DebugType>portable</DebugType>");

	SCOPED_VALUE(buffer_deinit) struct buffer key = {0};
	identity_append_key(&key, &file->id);
	return error_create(ERROR_NOT_FOUND, "another build (its id is %s)", buffer_string(&key));
}

static struct symfold_error *match_key(const struct symbol_file *file, const struct cache_key *key)
{
	// Servers give an unstripped binary as its own debug file.
	bool is_debug_file = key->kind == CACHE_DEBUG_FILE && file->kind == CACHE_BINARY;
	if (file->kind != key->kind && !is_debug_file)
		return error_create(ERROR_NOT_FOUND, "the wrong kind of file (%s, not %s)",
				    cache_kind_name(file->kind), cache_kind_name(key->kind));
	if (key->kind == CACHE_DEBUG_FILE && file->richness < RICHNESS_SYMBOLS)
		return error_create(ERROR_NOT_FOUND,
				    is_debug_file ? "stripped" : "a debug file with no symbols");
	// Its binary's checksum vouched for it when it was stored.
	if (key->kind == CACHE_DEBUG_FILE && identity_is_content_hash(&key->id) &&
	    identity_is_content_hash(&file->id))
		return NULL;
	return symbol_file_match(file, &key->id);
}

struct symfold_error *symbol_file_check(void *context, const struct cache_key *key, int fd,
					struct bytes content)
{
	struct symbol_file file = {0};
	TRY(symbol_file_examine_for(content, &key->id, &file));
	return match_key(&file, key);
}

struct cache_file_traits symbol_file_traits(struct bytes content)
{
	struct symbol_file file = {0};
	SCOPED(error_destroy) struct symfold_error *err = symbol_file_examine(content, &file);
	return (struct cache_file_traits){.is_rich = !err && file.richness >= RICHNESS_DEBUG_INFO,
					  .has_uuid = !err && file.id.is_uuid};
}
