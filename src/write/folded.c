#include "write/folded.h"

#include <ctype.h>

#include "query/diff.h"
#include "read/detect.h"
#include "read/text/folded.h"
#include "read/text/folded_line.h"
#include "write/pieces.h"
#include "write/value.h"

// Lines are spelt in pieces that stay in the processor's cache, and that long names cannot
// make very large.
enum { FRAMES_PER_PIECE = 16384, MOST_PIECE_BYTES = 16 << 20, PREFETCH_DISTANCE = 4 };

// A name as it stands in a line. Lines sort as their tokens do.
struct token {
	struct bytes inner; // "name;"
	struct frame_rank rank;
};

struct folded {
	const struct view *view;
	struct arena arena;
	struct token *tokens;	  // by name
	struct frame_rank *ranks; // by frame
	// Some name is another name, a space and a digit, so order may depend on a weight.
	bool weights_affect_order;
	struct buffer line, other_line;
	size_t longest_token;
	const struct stack_list *list;
	VECTOR(struct stack_range) pieces;
	struct monitor *monitor;
};

static void folded_deinit(struct folded *folded)
{
	arena_deinit(&folded->arena);
	free(folded->tokens);
	free(folded->ranks);
	buffer_deinit(&folded->line);
	buffer_deinit(&folded->other_line);
	vector_deinit(&folded->pieces);
}

void folded_append_name(struct buffer *line, struct bytes name)
{
	char *copy = buffer_extend(line, name.size);
	for (size_t i = 0; copy && i < name.size; i++)
		copy[i] = name.data[i] == ';' ? ':' : (char)name.data[i];
}

// Appends a space and the weight, with no more decimals than it needs.
static void folded_append_weight(struct buffer *line, uint64_t weight, uint32_t scale)
{
	buffer_append_char(line, ' ');
	value_append(line, value_weight(weight, scale), false);
}

static struct symfold_error *spell(struct folded *folded, uint32_t name, const char *ending,
				   struct bytes *out)
{
	buffer_clear(&folded->line);
	folded_append_name(&folded->line, folded->view->names[name]);
	buffer_append_string(&folded->line, ending);
	TRY(buffer_check(&folded->line));
	const char *copy;
	TRY(arena_copy(&folded->arena, buffer_bytes(&folded->line), &copy));
	*out = bytes_of(copy, buffer_size(&folded->line));
	return NULL;
}

// Whether `next` could sort before or after the last token "name 0", given another weight.
static bool rivals_weight(struct bytes last, struct bytes next)
{
	size_t stem = last.size - 1;
	return bytes_ends_with(last, " 0") && !bytes_equal(last, next) && next.size > stem &&
	       !memcmp(last.data, next.data, stem) && isdigit(next.data[stem]);
}

static struct symfold_error *rank_tokens(struct folded *folded)
{
	const struct view *view = folded->view;
	SCOPED_VALUE(vector_deinit) VECTOR(struct ranked_text) texts = {0};
	TRY(ALLOCATE(folded->tokens, view->name_count));
	for (size_t i = 0; i < view->frame_count; i++) {
		uint32_t name = view->frames[i].name;
		struct token *token = &folded->tokens[name];
		if (token->inner.size)
			continue;
		struct bytes last;
		TRY(spell(folded, name, ";", &token->inner));
		TRY(spell(folded, name, " 0", &last));
		folded->longest_token = MAX_OF(folded->longest_token, token->inner.size);
		TRY(vector_push(&texts, (struct ranked_text){token->inner, &token->rank.inner}));
		TRY(vector_push(&texts, (struct ranked_text){last, &token->rank.last}));
	}
	stack_list_rank(texts.items, texts.count);
	for (size_t i = 1; i < texts.count; i++)
		folded->weights_affect_order |=
			rivals_weight(texts.items[i - 1].text, texts.items[i].text);

	TRY(ALLOCATE(folded->ranks, view->frame_count));
	for (size_t i = 0; i < view->frame_count; i++)
		folded->ranks[i] = folded->tokens[view->frames[i].name].rank;
	return NULL;
}

static struct bytes token_at(const struct folded *folded, struct path path, size_t depth)
{
	return folded->tokens[folded->view->frames[path_frame(path, depth)].name].inner;
}

// Where shares are compared, both columns get the same total. Small weights keep
// their fractions, since rounding a great many of them would tilt the comparison.
static void append_before(const struct view *view, uint64_t before, struct buffer *line)
{
	enum { THOUSANDTHS = 1000, LEAST_ROUNDED = 1000 };
	uint32_t scale = view->weight_scale;
	uint64_t total_before = diff_totals(view).before;
	if (view->compares_shares && before && view->total) {
		unsigned __int128 product = (unsigned __int128)before * view->total;
		if (scale == 1 && product / total_before < LEAST_ROUNDED) {
			product *= THOUSANDTHS;
			scale = THOUSANDTHS;
		}
		before = (uint64_t)((product + total_before / 2) / total_before);
		before = MAX_OF(before, 1);
	}
	folded_append_weight(line, before, scale);
}

// Replaces the line's final `;`.
static void append_weights(const struct view *view, const struct listed_stack *stack,
			   struct buffer *line)
{
	buffer_truncate(line, buffer_size(line) - !line->failed);
	if (view->is_diff)
		append_before(view, stack->weights[DIFF_BEFORE], line);
	folded_append_weight(line, stack->weights[0], view->weight_scale);
}

static struct bytes spell_at(const struct folded *folded, const struct listed_stack *stack,
			     size_t depth, struct buffer *scratch)
{
	struct bytes token = token_at(folded, stack->path, depth);
	if (depth + 1 < stack->path.depth)
		return token;
	buffer_clear(scratch);
	buffer_append(scratch, token);
	append_weights(folded->view, stack, scratch);
	return buffer_bytes(scratch);
}

// The first tokens that differ decide, since only a token's end can be a `;`.
static int compare_lines(const void *a_stack, const void *b_stack, void *context)
{
	struct folded *folded = context;
	const struct listed_stack *a = a_stack, *b = b_stack;
	uint32_t depth = path_shared_depth(a->path, b->path, folded->ranks);
	if (depth == a->path.depth)
		return 0;
	return bytes_compare(spell_at(folded, a, depth, &folded->line),
			     spell_at(folded, b, depth, &folded->other_line));
}

static struct symfold_error *sort_by_text(struct folded *folded, struct stack_list *list)
{
	if (list->stacks.count)
		qsort_r(list->stacks.items, list->stacks.count, sizeof(*list->stacks.items),
			compare_lines, folded);
	VECTOR_FOR_EACH(stack, &list->stacks)
		stack->shared = 0;
	return buffer_check(&folded->other_line);
}

static bool needs_mark(struct bytes head)
{
	if (detect_head(head) != &folded_reader)
		return head.size > 0;
	while (head.size) {
		if (folded_line_is_comment(lines_split(&head), false))
			return true;
	}
	return false;
}

// Spells the lines from `range->first` on, until they end or fill `enough_bytes`, and moves that
// on. Each line copies the start of the one before, and spells only the frames that differ.
static struct symfold_error *append_lines(const struct folded *folded, struct stack_range *range,
					  size_t enough_bytes, struct buffer *out)
{
	SCOPED_VALUE(vector_deinit) VECTOR(size_t) starts = {0}; // of each frame in its line
	size_t previous_line = 0;
	for (; range->first < range->end && buffer_size(out) < enough_bytes; range->first++) {
		const struct listed_stack *stack = &folded->list->stacks.items[range->first];
		if (range->end - range->first > PREFETCH_DISTANCE)
			path_prefetch(stack[PREFETCH_DISTANCE].path,
				      stack[PREFETCH_DISTANCE].shared);
		size_t shared = starts.count ? stack->shared : 0, depth = stack->path.depth;
		if (starts.count <= depth)
			TRY(vector_resize(&starts, depth + 1));
		for (size_t i = shared; i < depth; i++)
			starts.items[i + 1] =
				starts.items[i] + token_at(folded, stack->path, i).size;
		char *line = buffer_extend(out, starts.items[depth]);
		if (!line)
			return error_no_memory();
		memcpy(line, out->text.items + previous_line, starts.items[shared]);
		for (size_t i = shared; i < depth; i++) {
			struct bytes token = token_at(folded, stack->path, i);
			memcpy(line + starts.items[i], token.data, token.size);
		}
		previous_line = (size_t)(line - out->text.items);
		append_weights(folded->view, stack, out);
		buffer_append_char(out, '\n');
	}
	return buffer_check(out) ?: monitor_check(folded->monitor);
}

// The first lines tell whether the text needs the mark.
static struct symfold_error *write_head(const struct folded *folded, struct stack_range *range,
					struct output *output)
{
	SCOPED_VALUE(buffer_deinit) struct buffer head = {0};
	TRY(append_lines(folded, range, READER_HEAD_BYTES, &head));
	if (!folded->view->is_diff &&
	    needs_mark(bytes_head(buffer_bytes(&head), READER_HEAD_BYTES)))
		output_write(output, BYTES_LITERAL(FOLDED_MARK "\n"));
	output_write(output, buffer_bytes(&head));
	return output_check(output);
}

static struct symfold_error *cut_pieces(struct folded *folded, struct stack_range rest)
{
	size_t enough_frames =
		MIN_OF(FRAMES_PER_PIECE, MOST_PIECE_BYTES / MAX_OF(folded->longest_token, 1));
	while (rest.first < rest.end) {
		uint32_t first = rest.first;
		for (size_t frames = 0; rest.first < rest.end && frames <= enough_frames;)
			frames += folded->list->stacks.items[rest.first++].path.depth;
		TRY(vector_push(&folded->pieces, (struct stack_range){first, rest.first}));
	}
	return NULL;
}

static struct symfold_error *make_piece(void *context, size_t piece, struct buffer *out)
{
	const struct folded *folded = context;
	struct stack_range range = folded->pieces.items[piece];
	return append_lines(folded, &range, SIZE_MAX, out);
}

static struct symfold_error *write_lines(struct folded *folded, struct stack_list *list,
					 struct monitor *monitor, struct output *output)
{
	if (folded->weights_affect_order)
		TRY(sort_by_text(folded, list));
	folded->list = list;
	folded->monitor = monitor;
	struct stack_range rest = stack_list_root(list).stacks;
	TRY(write_head(folded, &rest, output));
	TRY(cut_pieces(folded, rest));
	return pieces_write(folded->view->jobs, folded->pieces.count, make_piece, folded, output);
}

struct symfold_error *folded_write(const struct view *view, struct monitor *monitor,
				   struct output *output)
{
	SCOPED_VALUE(folded_deinit) struct folded folded = {.view = view};
	TRY(rank_tokens(&folded));
	SCOPED(stack_list_destroy) struct stack_list *list = NULL;
	struct stack_list_options options = {.name_empty = true, .ranks = folded.ranks};
	TRY(stack_list_create(view, &options, monitor, &list));
	return write_lines(&folded, list, monitor, output);
}

struct symfold_error *folded_write_tree(const struct call_tree *tree, bool inclusive,
					struct monitor *monitor, struct output *output)
{
	const struct view *view = tree->list->view;
	SCOPED(free) struct path *paths = NULL;
	SCOPED(free) uint64_t *weights = NULL;
	TRY(ALLOCATE(paths, tree->nodes.count));
	TRY(call_tree_omitted(tree, &weights));
	paths[0] = (struct path){NULL, view->no_frame, 1};
	weights[0] += call_tree_exclusive(tree, tree->nodes.items);
	for (size_t i = 1; i < tree->nodes.count; i++) {
		const struct call_node *node = &tree->nodes.items[i];
		paths[i] = tree->list->stacks.items[node->stacks.first].path;
		paths[i].depth = node->depth;
		weights[i] = inclusive ? call_tree_inclusive(tree, node)
				       : call_tree_exclusive(tree, node) + weights[i];
	}
	size_t first = weights[0] ? 0 : 1;
	struct weighted_paths lines = {paths + first, weights + first, tree->nodes.count - first};

	SCOPED_VALUE(folded_deinit) struct folded folded = {.view = view};
	TRY(rank_tokens(&folded));
	SCOPED(stack_list_destroy) struct stack_list *list = NULL;
	TRY(stack_list_of_paths(view, lines, folded.ranks, monitor, &list));
	return write_lines(&folded, list, monitor, output);
}
