// A request that is being answered, and the parts that replies have in common.
#ifndef SYMFOLD_VIEWER_REPLY_H
#define SYMFOLD_VIEWER_REPLY_H

#include "base/map.h"
#include "query/callers.h"
#include "query/diff.h"
#include "query/when.h"
#include "viewer/explorer.h"
#include "write/value.h"

struct reply {
	const struct explorer *explorer;
	const struct request *request;
	struct exploration *exploration;
	const struct view *view; // the exploration's, unless a route turns to one side of a diff
	struct monitor *monitor;
	struct json json; // whose output also takes a reply that is not JSON
	struct buffer scratch;
	const struct row_test *test; // for a diff's weights; NULL is that for functions
};

// The frames that a picture refers to by their index: one for each name and kind. It starts zeroed.
struct frame_list {
	u32_vector frames;
	struct map places;
};

void frame_list_deinit(struct frame_list *list);

// Opens the reply's object and describes the view.
void reply_begin(struct reply *reply);
MUST_USE struct symfold_error *reply_end(struct reply *reply);

// From weights by column: `key` and, in a diff, `key` with _before, _change, _significant and
// _displaced.
void reply_weights(struct reply *reply, const char *key, const uint64_t *weights);
// The inclusive and exclusive weights of a node.
void reply_node_weights(struct reply *reply, const struct call_tree *tree,
			const struct call_node *node);
// "name", and "short" if it has a shorter form. Leaves that in `scratch`.
void reply_name(struct reply *reply, struct bytes name);
// Those, and "last_part", "label_parts", "key", "kind", "module" and "color".
void reply_frame(struct reply *reply, uint32_t frame);
// Writes the frame's index in the list, to which it is added if it is new.
MUST_USE struct symfold_error *reply_frame_index(struct reply *reply, const char *key,
						 struct frame_list *list, uint32_t frame);
// reply_frame(), and "wait_color" if the view tells waits.
void reply_drawn_frame(struct reply *reply, uint32_t frame);
void reply_color(struct reply *reply, const char *key, uint32_t color);
// Nothing for NULL.
void reply_when(struct reply *reply, const struct when *when);

// `rows`, with its default and its limit.
size_t reply_most_rows(const struct reply *reply);
// What `search` matches, as the focus; NULL if there is no search.
MUST_USE struct symfold_error *reply_search(struct reply *reply, struct callers **out);
// For each of the view's names, whether it is in the focus of `found`. The caller frees the array.
MUST_USE struct symfold_error *reply_found_names(const struct callers *found, bool **out);

#endif
