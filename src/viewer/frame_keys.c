#include "viewer/frame_keys.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"

static uint32_t hash_of(struct bytes name)
{
	return (uint32_t)hash_bytes(name, 0);
}

struct frame_key frame_key_of(struct bytes name)
{
	struct frame_key key;
	snprintf(key.text, sizeof(key.text), "%08" PRIx32, hash_of(name));
	return key;
}

void frame_keys_deinit(struct frame_keys *keys)
{
	table_deinit(&keys->names);
}

struct symfold_error *frame_keys_child(struct frame_keys *keys, struct stack_node parent,
				       const char *parameter, struct bytes key,
				       struct stack_node *out)
{
	const struct view *view = keys->list->view;
	uint64_t hash;
	if (!text_parse_hex(key, &hash) || hash > UINT32_MAX)
		return error_create(ERROR_USAGE, "--%s: '%.*s' is not the key of a frame",
				    parameter, BYTES_FORMAT(key));
	for (size_t name = keys->names.count; name < view->name_count; name++)
		TRY(table_insert(&keys->names, hash_of(view->names[name]), name));
	*out = (struct stack_node){0};
	TABLE_FOR_EACH_MATCH(name, &keys->names, hash) {
		*out = stack_list_child(keys->list, parent, view->names[name]);
		if (out->stacks.first < out->stacks.end)
			break;
	}
	return NULL;
}
