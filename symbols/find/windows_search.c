#include "symbols/find/windows_search.h"

#include <sys/stat.h>

#include "base/text.h"
#include "symbols/unpack.h"

static bool try_path(struct search *search, const char *path, file_attempt *try)
{
	struct symbol_file file;
	return search_open(search, path, &file) && try(search, &file);
}

static bool try_pdb(struct search *search, const struct symbol_file *file)
{
	return search_try_file(search, file) && search->debug.path;
}

static bool try_image(struct search *search, const struct symbol_file *file)
{
	const struct identity *image_id = &search_module(search)->image_id;
	// A PDB's identity says more than a timestamp and a size.
	bool by_pdb = search->id.kind == IDENTITY_PDB && (file->pdb_id.kind || !image_id->kind);
	struct symfold_error *err = symbol_file_match(file, by_pdb ? &search->id : image_id);
	// A precompiled image names two PDBs, and the trace may give the other one.
	if (err && identity_equal(&file->id, image_id) &&
	    search_module(search)->kind == MODULE_PREJIT)
		error_destroy(TAKE(err));
	if (!search_accepts(search, file->source, err))
		return false;
	search_note(search, file->source, "found");
	search_offer(search, file);
	return search->binary.path;
}

bool windows_search_open_member(struct search *search, size_t member, struct symbol_file *out)
{
	struct archive *archive = search->context->trace->archive;
	const char *source = search_format(search, "%s(%s)", archive_name(archive),
					   archive_member_name(archive, member));
	struct input *input = NULL;
	int fd = -1;
	struct symfold_error *err = archive_open_member(archive, member, &input);
	return search_accepts(search, source, err ?: symbol_file_spool(input, &fd)) &&
	       search_open_descriptor(search, fd, source, out);
}

static bool try_archive(struct search *search, const char *name, file_attempt *try)
{
	const struct trace *trace = search->context->trace;
	if (!trace || !trace->archive)
		return false;
	for (size_t i = 0; i < archive_count(trace->archive) && !search->failure; i++) {
		const char *member = archive_member_name(trace->archive, i);
		if (!bytes_equal_ignoring_case(text_base_name(bytes_of_string(member)),
					       bytes_of_string(name)))
			continue;
		struct symbol_file file;
		if (windows_search_open_member(search, i, &file) && try(search, &file))
			return true;
	}
	search_note(search, search_format(search, "%s(%s)", archive_name(trace->archive), name),
		    "not found");
	return false;
}

bool windows_search_is_plain_name(const char *name)
{
	return name && *name && !strpbrk(name, "/\\") && strcmp(name, ".") && strcmp(name, "..");
}

// The folder that held the image, without its drive or device, as a path from a root.
static const char *recorded_directory(struct search *search)
{
	char *path = (char *)search_format(search, "%s", search_module(search)->path);
	for (char *at = path; (at = strchr(at, '\\'));)
		*at = '/';
	if (!strncasecmp(path, "/Device/", strlen("/Device/")))
		path = strchrnul(path + strlen("/Device/"), '/');
	else if (strchr(path, ':'))
		path = strchr(path, ':') + 1;
	return search_directory_of(search, path);
}

static bool try_sysroots(struct search *search, const char *name, file_attempt *try)
{
	VECTOR_FOR_EACH(root, &search->context->options.sysroots) {
		const char *path = search_format(search, "%s/%s", recorded_directory(search), name);
		if (try_path(search, search_rooted(search, *root, path), try))
			return true;
	}
	return false;
}

bool windows_search_places(struct search *search, const char *name, file_attempt *try)
{
	if (!windows_search_is_plain_name(name))
		return false;
	if (try_archive(search, name, try))
		return true;
	const char *beside = search_trace_directory(search);
	if (beside && (try_path(search, search_format(search, "%s/%s", beside, name), try) ||
		       try_path(search, search_format(search, "%s/symbols/%s", beside, name), try)))
		return true;
	return try_sysroots(search, name, try);
}

// PerfView and WPR leave the PDBs of precompiled images in a small store beside the trace.
static void try_stores_beside_trace(struct search *search)
{
	const char *beside = search_trace_directory(search), *name = search->id.name;
	if (!beside || !windows_search_is_plain_name(name))
		return;
	const char *trace = search->context->trace->path;
	const char *stores[] = {
		search_format(search, "%s/symbols", beside),
		search_format(search, "%s.NGENPDB", trace),
		search_format(search, "%s.ngenpdb", trace),
	};
	for (size_t i = 0; i < ARRAY_LENGTH(stores) && !search->debug.path; i++) {
		if (!access(stores[i], X_OK))
			try_path(search,
				 search_format(search, "%s/%s/%s/%s", stores[i], name,
					       search_id_text(search, &search->id), name),
				 try_pdb);
	}
}

void windows_search_pdb(struct search *search)
{
	if (search->id.kind != IDENTITY_PDB || search->debug.path)
		return;
	const char *image =
		search->binary.path && !search->binary.in_cache ? search->binary.source : NULL;
	if (image && windows_search_is_plain_name(search->id.name) &&
	    try_path(search,
		     search_format(search, "%s/%s", search_directory_of(search, image),
				   search->id.name),
		     try_pdb))
		return;
	if (!windows_search_places(search, search->id.name, try_pdb))
		try_stores_beside_trace(search);
}

void windows_search_image(struct search *search)
{
	if (!search->binary.path)
		windows_search_places(search, search_module(search)->name, try_image);
}

// All that a trace says of an image that was linked without a timestamp is its size.
static struct identity recorded_image(const struct module *module)
{
	if (module->image_id.kind || module->map_size > UINT32_MAX)
		return module->image_id;
	return identity_of_pe(0, (uint32_t)module->map_size, module->name);
}

static void set_build(struct search *search, uint64_t code_digest)
{
	const struct module *module = search_module(search);
	struct identity image = recorded_image(module);
	search_set_id(search, &image, module->name);
	search->code_digest = code_digest;
	search->is_code_proven = true;
	if (!image.timestamp)
		search->uses.items[0].evidence = EVIDENCE_VOUCHED;
}

static bool try_vouched_image(struct search *search, const struct symbol_file *file)
{
	struct identity image = recorded_image(search_module(search));
	if (!search_accepts(search, file->source, symbol_file_match(file, &image)))
		return false;
	set_build(search, file->headers.code_digest);
	return search_try_file(search, file);
}

static bool find_vouched_image(struct search *search)
{
	const char *name = search_module(search)->name;
	if (!windows_search_is_plain_name(name))
		return false;
	VECTOR_FOR_EACH(path, &search->context->options.symbol_paths) {
		struct stat status;
		if (bytes_equal_ignoring_case(text_base_name(bytes_of_string(*path)),
					      bytes_of_string(name)) &&
		    !stat(*path, &status) && S_ISREG(status.st_mode) &&
		    try_path(search, *path, try_vouched_image))
			return true;
	}
	return try_sysroots(search, name, try_vouched_image);
}

void windows_search_choose_build(struct search *search)
{
	const struct module *module = search_module(search);
	if (search->form != FORM_PE || module->id.kind || find_vouched_image(search))
		return;
	const struct manifest_entry *entry = NULL;
	search_survives(search, manifest_find(&search->context->manifest, module, &entry));
	if (entry && entry->code_digest) {
		set_build(search, entry->code_digest);
	} else if (!module->image_id.timestamp) {
		search->id = (struct identity){0};
		search->is_settled = true;
		search->problem = (struct reason){
			REASON_NOT_RECORDED, "the trace has no identity for it",
			"merge the trace where it was recorded (PerfView merge, xperf -merge); for a "
			"Go program, which has none, give the file that ran with --symbols FILE"};
	}
}

void windows_search_adopt_pdb(struct search *search)
{
	if (search->id.kind == IDENTITY_PE && search->binary.path && search->binary.pdb_id.kind)
		search_set_id(search, &search->binary.pdb_id, search->binary.pdb_name);
}
