#include "symbols/find/standalone.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/find/assembly_search.h"
#include "symbols/find/dsym_search.h"
#include "symbols/find/windows_search.h"

// The file's own name, less that of a wrapper.
static const char *name_of(struct search *search, const struct symbol_file *file)
{
	static const char *const wrappers[] = {".gz", ".xz", ".zst"};
	if (file->kind != CACHE_PE && *file->pdb_name)
		return file->pdb_name;
	struct bytes name = text_base_name(bytes_of_string(file->source));
	for (size_t i = 0; i < ARRAY_LENGTH(wrappers); i++)
		name = bytes_without_suffix(name, wrappers[i]);
	if (file->kind == CACHE_DEBUG_FILE)
		name = bytes_without_suffix(name, ".debug");
	return search_format(search, "%.*s", BYTES_FORMAT(name));
}

// The same address means other code in each part of a universal file, so none is assumed.
static struct symfold_error *choose_part(struct search *search, const char *architecture,
					 struct symbol_file *file)
{
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	struct file_parts parts;
	TRY(file_map(file->fd, &content) ?: symbol_file_list_parts(content, &parts));
	if (!parts.count && architecture)
		return error_create(ERROR_UNSUPPORTED,
				    "only a Mach-O file has an architecture to choose");
	if (parts.count < 2 && !architecture)
		return NULL;
	architecture = architecture ?: search->context->options.default_architecture;
	const char *names = "";
	for (size_t i = 0; i < parts.count; i++) {
		if (architecture && !strcmp(parts.items[i].architecture, architecture))
			return symbol_file_examine(parts.items[i].content, file);
		names = search_format(search, "%s%s%s", names, i ? ", " : "",
				      parts.items[i].architecture);
	}
	return error_create(ERROR_UNSUPPORTED, "it holds code for %s; choose with FILE:ARCH",
			    names);
}

// Takes the `:ARCH` off a path, unless a file has that whole name. NULL if there is none.
static const char *take_architecture(struct search *search, const char **path)
{
	const char *colon = strrchr(*path, ':');
	if (!colon || strchr(colon, '/') || !access(*path, F_OK))
		return NULL;
	*path = search_format(search, "%.*s", (int)(colon - *path), *path);
	return colon + 1;
}

static struct symfold_error *begin_with_file(struct search *search, const char *path,
					     struct module *module)
{
	const char *architecture = take_architecture(search, &path);
	TRY(dsym_search_resolve(search, path, &path));
	// The indexer, and the search for a debug file, need to know where it really lies.
	SCOPED(free) char *real = realpath(path, NULL);
	if (!real)
		return error_errno("cannot open");
	module->path = search_format(search, "%s", real);
	struct symbol_file file = {.path = module->path, .source = module->path};
	TRY(search_examine(search, &file) ?: choose_part(search, architecture, &file));

	struct symbol_file as_named = file;
	as_named.source = path;
	search_set_id(search, &file.id, name_of(search, &as_named));
	search_offer(search, &file);
	if (!search_richest(search))
		return search_check(search)
			       ?: error_create(ERROR_SYSTEM, "%s", search->problem.text);
	search->code_digest = file.headers.code_digest;
	search->is_code_proven = true;
	// Whoever names a PDB, or a Breakpad file made from one, asks what that very file says.
	search->is_settled = search->id.kind == IDENTITY_PDB;
	module->name = search->id.name;
	if (file.kind == CACHE_PE)
		module->image_id = search->id;
	windows_search_adopt_pdb(search);
	if (search->id.kind == IDENTITY_PE)
		assembly_search_adopt_pdb(search, &search->binary);
	return NULL;
}

struct symfold_error *standalone_begin(struct search *search, const char *path,
				       const struct identity *id, const char *recorded_path)
{
	struct module *module = arena_allocate(&search->arena, sizeof(*module));
	if (!module)
		return error_no_memory();
	*module = (struct module){
		.kind = MODULE_NATIVE, .path = recorded_path ?: "", .anchor_symbol = ""};
	search->uses.items[0].module = module;
	search->is_standalone = true;

	struct symfold_error *err = path ? begin_with_file(search, path, module) : NULL;
	if (err)
		return error_wrap(err, "%s", path);
	if (!path)
		search_set_id(search, id, id->name);
	module->name = module->name ?: search->id.name ?: search_id_text(search, &search->id);
	module->form = search->form = search->id.kind == IDENTITY_BUILD_ID ? FORM_ELF : FORM_PE;
	return search_check(search);
}
