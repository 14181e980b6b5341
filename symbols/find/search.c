#include "symbols/find/search.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/find/sysroot.h"
#include "symbols/find/zip_member.h"
#include "symbols/unpack.h"

// A trace may give thousands of paths for one identity.
enum { TRIED_MOST = 100 };

struct symfold_error *search_init(struct search *search, struct search_context *context,
				  struct module_use use)
{
	*search = (struct search){.context = context, .form = use.module->form, .candidate_fd = -1};
	return vector_push(&search->uses, use);
}

static void release_file(struct symbol_file *file)
{
	if (file->path)
		close(file->fd);
}

void search_deinit(struct search *search)
{
	if (!search->context)
		return;
	release_file(&search->binary);
	release_file(&search->debug);
	release_file(&search->alternate);
	fd_close(&search->candidate_fd);
	buffer_deinit(&search->kallsyms.text);
	vector_deinit(&search->uses);
	vector_deinit(&search->tried);
	arena_deinit(&search->arena);
	error_destroy(search->failure);
}

struct symfold_error *search_check(struct search *search)
{
	return TAKE(search->failure);
}

bool search_survives(struct search *search, struct symfold_error *err)
{
	if (err && search->failure)
		error_destroy(err);
	else if (err)
		search->failure = err;
	return !search->failure;
}

// Takes the content of `text`.
static const char *keep(struct search *search, struct buffer *text)
{
	const char *kept = "";
	search_survives(search, buffer_check(text)
					?: arena_copy(&search->arena, buffer_bytes(text), &kept));
	buffer_deinit(text);
	return kept;
}

const char *search_format(struct search *search, const char *format, ...)
{
	struct buffer text = {0};
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	return keep(search, &text);
}

const char *search_id_text(struct search *search, const struct identity *id)
{
	struct buffer text = {0};
	identity_append_key(&text, id);
	return keep(search, &text);
}

const char *search_path_of(struct search *search, const struct module *module)
{
	struct bytes path = bytes_without_suffix(bytes_of_string(module->path), " (deleted)");
	return module->path[path.size] ? search_format(search, "%.*s", BYTES_FORMAT(path))
				       : module->path;
}

const char *search_rooted(struct search *search, const char *root, const char *path)
{
	if (!*root)
		return path;
	struct buffer text = {0};
	sysroot_resolve(&text, root, path);
	return keep(search, &text);
}

const char *search_file_behind(struct search *search, const char *path)
{
	const char *separator = strstr(path, ZIP_MEMBER_SEPARATOR);
	return separator && access(path, F_OK)
		       ? search_format(search, "%.*s", (int)(separator - path), path)
		       : path;
}

const char *search_directory_of(struct search *search, const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? search_format(search, "%.*s", (int)(slash - path), path) : ".";
}

const char *search_trace_directory(struct search *search)
{
	const struct trace *trace = search->context->trace;
	return trace && *trace->path ? search_directory_of(search, trace->path) : NULL;
}

const char *search_code_variant(struct search *search)
{
	return search_format(search, "%016" PRIx64, search->code_digest);
}

void search_set_id(struct search *search, const struct identity *id, const char *name)
{
	search->id = *id;
	search->id.name = name && *name ? search_format(search, "%s", name) : NULL;
}

void search_note(struct search *search, const char *place, const char *outcome)
{
	if (search->tried.count >= TRIED_MOST)
		return;
	const char *line = search_format(search, "%s%s%s", place, *outcome ? ": " : "", outcome);
	VECTOR_FOR_EACH(earlier, &search->tried) {
		if (!strcmp(*earlier, line))
			return;
	}
	search_survives(search, vector_push(&search->tried, line));
}

void search_refuse(struct search *search, const char *place, struct reason why)
{
	search_note(search, place, why.text);
	if (!search->problem.text) {
		search->problem = why;
		search->problem.text = search_format(search, "%s: %s", place, why.text);
	}
}

void search_refuse_ambiguous(struct search *search)
{
	search->is_settled = true;
	// An image is sought before its identity is known to be shared, and may be any of them.
	if (search->binary.kind == CACHE_PE) {
		release_file(&search->binary);
		search->binary = (struct symbol_file){0};
	}
	search_refuse(search, search_id_text(search, &search->id),
		      (struct reason){REASON_NO_EVIDENCE,
				      search->id.kind == IDENTITY_PE
					      ? "different files have this timestamp and size"
					      : "files with different code have this build id",
				      "give the one that ran with --symbols FILE"});
}

bool search_accepts(struct search *search, const char *place, struct symfold_error *err)
{
	if (!err)
		return true;
	if (error_is_fatal(err)) {
		search_survives(search, err);
		return false;
	}
	int cause = error_errno_value(err);
	enum reason_code code =
		error_is(err, ERROR_NOT_FOUND) ? REASON_ANOTHER_BUILD : REASON_UNREADABLE;
	if (cause == ENOENT || cause == ENOTDIR)
		search_note(search, place, "not found");
	else
		search_refuse(search, place, (struct reason){code, error_message(err)});
	error_destroy(err);
	return false;
}

// Takes `fd`.
static struct symfold_error *examine_as_it_is(struct search *search, int fd,
					      struct symbol_file *file, struct bytes *content)
{
	fd_close(&search->candidate_fd);
	file->fd = search->candidate_fd = fd;
	file_unmap(content);
	TRY(file_map(fd, content));
	return symbol_file_examine_for(*content, &search->id, file);
}

static struct bytes member_name_in(const char *path)
{
	const char *separator = path ? strstr(path, ZIP_MEMBER_SEPARATOR) : NULL;
	return bytes_skip(bytes_of_string(separator), strlen(ZIP_MEMBER_SEPARATOR));
}

// Leaves `*fd_out` as it is unless `zip` is one and has the module as a member.
static struct symfold_error *copy_member(struct search *search, const char *zip_path,
					 struct bytes zip, struct symbol_file *file, int *fd_out)
{
	const struct module *module = search_module(search);
	struct bytes name = member_name_in(zip_path == file->path ? module->path : file->path);
	struct zip_member member;
	if ((!name.size && !module->zip_offset) ||
	    !zip_member_find(zip, name, module->zip_offset, &member))
		return NULL;
	search->candidate_zip_offset = (uint64_t)(member.content.data - zip.data);
	file->size = member.content.size;
	file->source = search_format(search, "%s" ZIP_MEMBER_SEPARATOR "%.*s", zip_path,
				     BYTES_FORMAT(member.name));
	TRY(cache_create_scratch(search->context->cache, fd_out));
	return file_write(*fd_out, member.content);
}

struct symfold_error *search_examine(struct search *search, struct symbol_file *file)
{
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	int fd = -1;
	const char *path = search_file_behind(search, file->path);
	search->candidate_zip_offset = 0;
	TRY(file_open_regular(path, &fd));
	file->modified_unix_ns = file_modified_ns(fd);
	SCOPED(error_destroy)
	struct symfold_error *err = examine_as_it_is(search, fd, file, &content);
	file->size = content.size;
	if (!error_is(err, ERROR_UNSUPPORTED))
		return TAKE(err);

	SCOPED_VALUE(buffer_deinit) struct buffer member = {0};
	SCOPED_VALUE(fd_close) int unpacked = -1;
	TRY(copy_member(search, path, content, file, &unpacked));
	if (unpacked < 0)
		TRY(symbol_file_unpack(file->path, content, search->context->cache, &member,
				       &unpacked));
	if (unpacked < 0)
		return TAKE(err);
	fd = unpacked;
	unpacked = -1;
	TRY(examine_as_it_is(search, fd, file, &content));
	if (file->kind == CACHE_PDB)
		snprintf(file->pdb_name, sizeof(file->pdb_name), "%.*s",
			 BYTES_FORMAT(text_base_name(buffer_bytes(&member))));
	return NULL;
}

bool search_open(struct search *search, const char *path, struct symbol_file *out)
{
	out->path = out->source = path;
	out->in_cache = false;
	return !search->failure && search_accepts(search, path, search_examine(search, out));
}

bool search_open_descriptor(struct search *search, int fd, const char *source,
			    struct symbol_file *out)
{
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	*out = (struct symbol_file){.path = source, .source = source};
	struct symfold_error *err = examine_as_it_is(search, fd, out, &content);
	out->size = content.size;
	return search_accepts(search, source, err);
}

struct symfold_error *search_match(const struct search *search, const struct symbol_file *file)
{
	TRY(symbol_file_match(file, &search->id));
	if (code_digests_differ(file->headers.code_digest, search->code_digest))
		return error_create(ERROR_NOT_FOUND,
				    "another build (it has the same build id, but other code)");
	return NULL;
}

void search_hold(struct search *search, struct symbol_file *place, const struct symbol_file *file)
{
	int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (fd < 0) {
		search_accepts(search, file->source, error_errno("cannot keep it open"));
		return;
	}
	release_file(place);
	*place = *file;
	place->fd = fd;
	place->path = search_format(search, "%s", file->path);
	place->source = search_format(search, "%s", file->source);
}

void search_offer(struct search *search, const struct symbol_file *file)
{
	bool has_code = file->kind == CACHE_BINARY || file->kind == CACHE_PE;
	struct symbol_file *best = has_code ? &search->binary : &search->debug;
	if (!best->path || file->richness > best->richness)
		search_hold(search, best, file);
}

bool search_try_file(struct search *search, const struct symbol_file *file)
{
	if (!search_accepts(search, file->source, search_match(search, file)))
		return false;
	search_note(search, file->source, "found");
	search_offer(search, file);
	return true;
}

bool search_try(struct search *search, const char *path)
{
	struct symbol_file file;
	return search_open(search, path, &file) && search_try_file(search, &file);
}

const struct symbol_file *search_richest(const struct search *search)
{
	return symbol_files_richest(search->binary.path ? &search->binary : NULL,
				    search->debug.path ? &search->debug : NULL);
}

bool search_has_debug_info(const struct search *search)
{
	const struct symbol_file *richest = search_richest(search);
	return richest && richest->richness == RICHNESS_DEBUG_INFO;
}

bool search_lacks_alternate(const struct search *search)
{
	return search_has_debug_info(search) && *search_richest(search)->headers.alternate_path &&
	       !search->alternate.path;
}

bool search_is_laid_out_at_load(const struct search *search)
{
	const struct symbol_file *richest = search_richest(search);
	return search->form == FORM_LINUX_MODULE &&
	       (search->context->trace->architecture == ARCHITECTURE_ARM64 ||
		(richest && richest->headers.loader_moves_code));
}

const struct identity *search_whole_id(const struct search *search)
{
	const struct identity *own = &search->binary.id;
	bool was_cut = search->binary.path && own->size > search->id.size &&
		       identity_equal(own, &search->id);
	return was_cut ? own : &search->id;
}
