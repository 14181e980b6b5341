#include "symbolize/shown_names.h"

#include "base/text.h"

enum { RECENT_COUNT = 1 << 13 };

struct recent_string {
	const uint8_t *stored;
	struct bytes shown;
};

void shown_names_deinit(struct shown_names *names)
{
	map_deinit(&names->functions.known);
	map_deinit(&names->files.known);
	free(names->functions.recent);
	free(names->files.recent);
	string_pool_deinit(&names->shown);
	buffer_deinit(&names->scratch);
	*names = (struct shown_names){.style = names->style};
}

static struct symfold_error *show(struct shown_names *names, struct shown_strings *strings,
				  enum name_style style, struct bytes *text)
{
	uint64_t *slot;
	if (!text->size)
		return NULL;
	if (!strings->recent)
		TRY(ALLOCATE(strings->recent, RECENT_COUNT));
	struct recent_string *recent =
		&strings->recent[hash_u64((uintptr_t)text->data) % RECENT_COUNT];
	if (recent->stored == text->data) {
		*text = recent->shown;
		return NULL;
	}
	TRY(map_slot(&strings->known, (uintptr_t)text->data, &slot));
	if (!*slot) {
		uint32_t id;
		buffer_clear(&names->scratch);
		function_name_append(&names->scratch, *text, style);
		text_clean(&names->scratch);
		TRY(buffer_check(&names->scratch));
		TRY(string_pool_intern(&names->shown, buffer_bytes(&names->scratch), &id));
		*slot = id;
	}
	*recent = (struct recent_string){text->data,
					 string_pool_bytes(&names->shown, (uint32_t)*slot)};
	*text = recent->shown;
	return NULL;
}

struct symfold_error *shown_names_function(struct shown_names *names, struct bytes *text)
{
	return show(names, &names->functions, names->style, text);
}

struct symfold_error *shown_names_file(struct shown_names *names, struct bytes *text)
{
	return show(names, &names->files, NAME_AS_STORED, text);
}

struct symfold_error *shown_names_frames(struct shown_names *names, source_frames *frames)
{
	VECTOR_FOR_EACH(frame, frames) {
		TRY(shown_names_function(names, &frame->function));
		TRY(shown_names_file(names, &frame->file));
	}
	return NULL;
}
