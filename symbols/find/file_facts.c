#include "symbols/find/file_facts.h"

#include "symbols/find/zip_member.h"

uint64_t file_stamp(const struct stat *status)
{
	return hash_pair(hash_pair(status->st_dev, status->st_ino),
			 hash_pair((uint64_t)status->st_size, (uint64_t)date_of(status->st_ctim)));
}

static struct symfold_error *examine(struct search *search, const char *path, uint64_t inode,
				     uint32_t *out)
{
	struct symbol_file file = {.path = path, .source = path};
	TRY(search_examine(search, &file));
	if (file.kind != CACHE_BINARY && file.kind != CACHE_DEBUG_FILE)
		return error_create(ERROR_NOT_FOUND, "not an ELF file");
	struct file_facts facts = {
		.id = file.id,
		.code_digest = file.headers.code_digest,
		.inode = inode,
		.machine = file.headers.machine,
		.is_zip_member = search->candidate_zip_offset,
	};
	for (uint32_t i = 0; search_module(search)->zip_offset && i < file.headers.segments.count;
	     i++)
		file.headers.segments.items[i].offset += search->candidate_zip_offset;
	TRY(search_context_keep_segments(search->context, &file.headers.segments, &facts.segments));
	return string_pool_intern(&search->context->kept, bytes_of(&facts, sizeof(facts)), out);
}

struct symfold_error *file_facts_get(struct search *search, const char *path,
				     const struct file_facts **out)
{
	struct search_context *context = search->context;
	struct stat status;
	if (stat(search_file_behind(search, path), &status))
		return error_errno("cannot open");
	// What a zip gives depends on which member is asked for.
	const struct module *module = search_module(search);
	uint64_t key = hash_pair(file_stamp(&status), module->zip_offset);
	const char *member = module->path ? strstr(module->path, ZIP_MEMBER_SEPARATOR) : NULL;
	if (member)
		key = hash_bytes(bytes_of_string(member), key);
	uint32_t id = map_find_id(&context->facts_of_file, key);
	if (id == NO_ID) {
		TRY(examine(search, path, status.st_ino, &id));
		TRY(map_set(&context->facts_of_file, key, id));
	}
	*out = (const void *)string_pool_bytes(&context->kept, id).data;
	return NULL;
}
