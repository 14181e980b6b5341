// Short stand-ins for names, so that a path through the call tree fits a URL
// and still means the same after a change of filter.
#ifndef SYMFOLD_VIEWER_FRAME_KEYS_H
#define SYMFOLD_VIEWER_FRAME_KEYS_H

#include "query/stack_list.h"

struct frame_key {
	char text[9]; // eight hex digits
};

struct frame_key frame_key_of(struct bytes name);

// Set `list` and zero the rest.
struct frame_keys {
	const struct stack_list *list;
	struct table names; // by key; filled on first use
};

void frame_keys_deinit(struct frame_keys *keys);
// The child has no stacks if there is none with that key. ERROR_USAGE, naming
// `parameter`, if `key` is malformed.
MUST_USE struct symfold_error *frame_keys_child(struct frame_keys *keys, struct stack_node parent,
						const char *parameter, struct bytes key,
						struct stack_node *out);

#endif
