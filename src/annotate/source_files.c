#include "annotate/source_files.h"

#include "base/limits.h"
#include "base/text.h"

void source_files_deinit(struct source_files *files)
{
	vector_deinit(&files->list);
	string_pool_deinit(&files->paths);
	map_deinit(&files->file_of_key);
}

struct symfold_error *source_files_mention(struct source_files *files, uint32_t module,
					   struct bytes path, uint32_t *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer clean = {0};
	uint32_t path_id = string_pool_find(&files->paths, path);
	if (path_id == NO_ID) {
		text_append_clean(&clean, path);
		TRY(buffer_check(&clean));
		TRY(string_pool_intern(&files->paths, buffer_bytes(&clean), &path_id));
	}
	*out = map_find_id(&files->file_of_key, map_key(module, path_id));
	if (*out != NO_ID || !path.size)
		return NULL;
	*out = (uint32_t)files->list.count;
	TRY(vector_push(&files->list,
			(struct annotated_file){.path = string_pool_text(&files->paths, path_id),
						.module = module}));
	return map_set(&files->file_of_key, map_key(module, path_id), *out);
}

struct symfold_error *source_files_read(struct source_files *files, uint32_t *id)
{
	if (*id == NO_ID || files->list.items[*id].text)
		return NULL;
	struct annotated_file *file = &files->list.items[*id];
	const struct source_text *text;
	TRY(files->provider.find(files->provider.context, files->view->profile, file->module,
				 file->path, &text));
	VECTOR_FOR_EACH(twin, &files->list) {
		if (twin->text && twin->path == file->path &&
		    bytes_equal(buffer_bytes(&twin->text->lines), buffer_bytes(&text->lines))) {
			uint32_t path =
				string_pool_find(&files->paths, bytes_of_string(file->path));
			*id = (uint32_t)(twin - files->list.items);
			return map_set(&files->file_of_key, map_key(file->module, path), *id);
		}
	}
	file->text = text;
	return text->reason
		       ? arena_printf(&files->paths.arena, &file->problem, "%s%s%s", text->reason,
				      text->advice ? "; " : "", text->advice ?: "")
		       : NULL;
}

const char *source_files_line(const struct source_files *files, uint32_t id, uint32_t line)
{
	const struct source_text *source = id == NO_ID ? NULL : files->list.items[id].text;
	return source ? source_text_line(source, line) : NULL;
}

bool source_files_append_line(const struct source_files *files, uint32_t id, uint32_t line,
			      struct buffer *out)
{
	const char *found = source_files_line(files, id, line);
	struct bytes text = bytes_of_string(found);
	size_t kept = 0;
	while (kept < MIN_OF(text.size, LIMIT_SHOWN_LINE_BYTES))
		kept += text_character_length(bytes_skip(text, kept));
	buffer_append(out, bytes_head(text, kept));
	buffer_append_string(out, kept < text.size ? "…" : "");
	return found;
}
