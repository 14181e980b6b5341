#include "symbols/find/elf_search.h"

#include <sys/stat.h>

#include "base/text.h"
#include "symbols/find/own_file.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define ADVICE_OTHER_BUILD                                                                         \
	"give the recorded build with --symbols or --sysroot; symfold fetch keeps one for later"

static bool has_build_id(const struct identity *id)
{
	return id->kind == IDENTITY_BUILD_ID && !identity_is_content_hash(id);
}

// Old versions of perf pad every build id to 20 bytes.
static const char *build_id_path(struct search *search, const char *directory,
				 const struct identity *id, bool unpadded, const char *suffix)
{
	struct identity canonical = unpadded ? cache_canonical_build_id(id) : *id;
	const char *hex = search_id_text(search, &canonical);
	return search_format(search, "%s/.build-id/%.2s/%s%s", directory, hex,
			     hex + MIN_OF(strlen(hex), 2), suffix);
}

static const char *debug_directory_path(struct search *search, const char *root,
					const struct identity *id, const char *suffix)
{
	return search_rooted(search, root,
			     build_id_path(search, DEBUG_DIRECTORY, id, true, suffix));
}

const char *elf_search_perf_cache(struct search *search, size_t index, const char *file)
{
	// What `perf archive` makes, once unpacked, can be given as a sysroot.
	const char *directory = NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer users_cache = {0};
	size_t sysroots = search->context->options.sysroots.count;
	if (index < sysroots)
		directory = search->context->roots.items[index];
	else if (index == sysroots && perf_cache_append_directory(&users_cache))
		directory = buffer_string(&users_cache);
	if (!directory || !has_build_id(&search->id))
		return NULL;

	struct stat status;
	const char *entry = build_id_path(search, directory, &search->id, false, "");
	if (stat(entry, &status))
		entry = build_id_path(search, directory, &search->id, true, "");
	// Old versions link straight to the file.
	bool is_file = !stat(entry, &status) && S_ISREG(status.st_mode);
	return is_file ? entry : search_format(search, "%s/%s", entry, file);
}

static void try_binary(struct search *search, const char *path)
{
	struct symbol_file file;
	if (search->binary.path || !search_open(search, path, &file))
		return;
	SCOPED(error_destroy) struct symfold_error *err = search_match(search, &file);
	if (err) {
		search_refuse(search, path,
			      (struct reason){REASON_ANOTHER_BUILD, error_message(err),
					      ADVICE_OTHER_BUILD});
		return;
	}
	search_note(search, path, "found");
	search_offer(search, &file);
}

void elf_search_binary(struct search *search)
{
	const char *beside = search_trace_directory(search);
	VECTOR_FOR_EACH(use, &search->uses) {
		const char *path = search_path_of(search, use->module);
		if (path[0] != '/' || search->binary.path)
			continue;
		VECTOR_FOR_EACH(root, &search->context->roots)
			try_binary(search, search_rooted(search, *root, path));
		if (beside)
			try_binary(search,
				   search_format(search, "%s%s", beside, strrchr(path, '/')));
	}
	const char *file = search->form == FORM_VDSO ? "vdso" : "elf", *path;
	for (size_t i = 0; !search->binary.path && (path = elf_search_perf_cache(search, i, file));
	     i++)
		try_binary(search, path);
}

static void try_debug_file(struct search *search, const char *path)
{
	if (!search_has_debug_info(search))
		search_try(search, path);
}

static struct symfold_error *check_debuglink(const struct symbol_file *file, uint32_t wanted_crc)
{
	uint32_t crc;
	TRY(elf_debuglink_crc(file->fd, &crc));
	return crc == wanted_crc ? NULL
				 : error_create(ERROR_NOT_FOUND, "another build (its CRC differs)");
}

// A build id, where both files have one, says more than the CRC, which tools
// that compress debug files leave stale.
static void try_debuglink(struct search *search, const char *path)
{
	struct symbol_file file;
	if (search_has_debug_info(search) || !search_open(search, path, &file) ||
	    !strcmp(path, search->binary.path))
		return;
	struct symfold_error *err =
		has_build_id(&search->id) || has_build_id(&file.id)
			? search_match(search, &file)
			: check_debuglink(&file, search->binary.headers.debuglink_crc);
	if (!search_accepts(search, path, err))
		return;
	search_note(search, path, "found");
	// Even if it has code, it must not replace the binary whose content is the identity.
	file.kind = CACHE_DEBUG_FILE;
	search_offer(search, &file);
}

static void follow_debuglink(struct search *search, const char *root, const char *binary)
{
	static const struct {
		const char *before, *after;
	} places[] = {{"", ""}, {"", "/.debug"}, {DEBUG_DIRECTORY, ""}};
	const char *directory = search_directory_of(search, binary);
	for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
		const char *path = search_format(search, "%s%s%s/%s", places[i].before, directory,
						 places[i].after, search->binary.headers.debuglink);
		try_debuglink(search, search_rooted(search, root, path));
	}
}

// Distributions strip a kernel module without leaving a debuglink in it.
static void try_kernel_module_debug_files(struct search *search, const char *root)
{
	const char *path = search_module(search)->path, *suffix = strstr(path, ".ko");
	for (int i = 0; path[0] == '/' && suffix && i < 2; i++) {
		const char *debug = search_format(search, DEBUG_DIRECTORY "%.*s.ko%s",
						  (int)(suffix - path), path, i ? ".debug" : "");
		try_debug_file(search, search_rooted(search, root, debug));
	}
}

// perf may have cut the build id, and without the binary only a listing gives the rest of it.
static void try_longer_build_ids(struct search *search, const char *root)
{
	if (search->binary.path || search->debug.path || search->id.size != BUILD_ID_RECORDED_BYTES)
		return;
	const char *hex = search_id_text(search, &search->id);
	const char *directory = search_format(search, DEBUG_DIRECTORY "/.build-id/%.2s", hex);
	struct bytes names = {0};
	search_survives(search, listings_find(&search->context->listings,
					      search_rooted(search, root, directory),
					      bytes_skip(bytes_of_string(hex), 2), &names));
	while (names.size) {
		struct bytes name = text_split(&names, '\0');
		const char *path = search_format(search, "%s/%.*s", directory, BYTES_FORMAT(name));
		try_debug_file(search, search_rooted(search, root, path));
	}
}

void elf_search_debug_file(struct search *search)
{
	if (search_has_debug_info(search))
		return;
	VECTOR_FOR_EACH(root, &search->context->roots) {
		if (has_build_id(&search->id)) {
			try_debug_file(search,
				       debug_directory_path(search, *root, search_whole_id(search),
							    ".debug"));
			try_longer_build_ids(search, *root);
		}
		if (search->form == FORM_LINUX_MODULE)
			try_kernel_module_debug_files(search, *root);
	}
	const char *link = search->binary.headers.debuglink,
		   *recorded = search_path_of(search, search_module(search));
	if (search->binary.path && *link && !strchr(link, '/')) {
		SCOPED(free) char *real = realpath(search->binary.path, NULL);
		if (real && !search->binary.in_cache)
			follow_debuglink(search, "", real);
		VECTOR_FOR_EACH(root, &search->context->roots) {
			if (recorded[0] == '/' && !search_has_debug_info(search))
				follow_debuglink(search, *root, recorded);
		}
	}
	const char *path;
	for (size_t i = 0;
	     !search_has_debug_info(search) && (path = elf_search_perf_cache(search, i, "debug"));
	     i++)
		try_debug_file(search, path);
}

static void try_alternate(struct search *search, const char *path)
{
	const struct identity *id = &search_richest(search)->headers.alternate_id;
	struct symbol_file file;
	if (search->alternate.path || !search_open(search, path, &file) ||
	    (id->kind && !search_accepts(search, path, symbol_file_match(&file, id))))
		return;
	search_note(search, path, "found");
	search_hold(search, &search->alternate, &file);
}

void elf_search_alternate(struct search *search)
{
	if (!search_lacks_alternate(search))
		return;
	const struct symbol_file *holder = search_richest(search);
	const char *path = holder->headers.alternate_path;
	SCOPED(free) char *real = path[0] == '/' ? NULL : realpath(holder->path, NULL);
	if (real)
		try_alternate(search, search_format(search, "%s/%s",
						    search_directory_of(search, real), path));
	VECTOR_FOR_EACH(root, &search->context->roots) {
		if (path[0] == '/')
			try_alternate(search, search_rooted(search, *root, path));
		if (holder->headers.alternate_id.kind)
			try_alternate(search, debug_directory_path(search, *root,
								   &holder->headers.alternate_id,
								   ".debug"));
	}
}

void elf_search_package(struct search *search)
{
	const char *recorded = search_path_of(search, search_module(search));
	if (recorded[0] != '/' || !search_has_debug_info(search))
		return;
	const char *package = search_format(search, "%s.dwp", recorded);
	VECTOR_FOR_EACH(root, &search->context->roots) {
		const char *path = search_rooted(search, *root, package);
		if (!search->package && !access(path, R_OK))
			search->package = path;
	}
}
