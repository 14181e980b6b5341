#include "query/when.h"

// Nine years. Longer times are cut, so that they can be counted in 32nds.
#define LONGEST_NS (UINT64_C(1) << 58)

struct histogram {
	// Time is in 32nds of a nanosecond, which makes a bucket's width a whole number.
	uint64_t buckets[WHEN_BUCKETS];
	uint32_t used; // a bit for each bucket that is not 0
	bool has_samples;
	int64_t first_ns, last_ns;
};

struct timed_weight {
	int64_t time_ns;
	uint64_t weight;
};

// The view's samples, gathered by the node or row that owns them.
struct sample_groups {
	const struct view *view;
	uint64_t span_ns;
	bool spreads;		// a sample lasts as long as its weight
	unsigned __int128 full; // twice the bucket that reads as 100%
	size_t *starts;
	struct timed_weight *samples;
};

static void sample_groups_deinit(struct sample_groups *groups)
{
	free(groups->starts);
	free(groups->samples);
}

static uint64_t offset_of(const struct view *view, int64_t time_ns)
{
	uint64_t offset =
		time_ns > view->start_ns ? (uint64_t)time_ns - (uint64_t)view->start_ns : 0;
	return MIN_OF(offset, LONGEST_NS);
}

static void add_to_bucket(struct histogram *histogram, size_t bucket, uint64_t amount)
{
	histogram->buckets[bucket] = saturating_add(histogram->buckets[bucket], amount);
	histogram->used |= UINT32_C(1) << bucket;
}

static void add_times(struct histogram *histogram, int64_t first_ns, int64_t last_ns)
{
	if (!histogram->has_samples || first_ns < histogram->first_ns)
		histogram->first_ns = first_ns;
	if (!histogram->has_samples || last_ns > histogram->last_ns)
		histogram->last_ns = last_ns;
	histogram->has_samples = true;
}

static void add_sample(const struct sample_groups *groups, struct timed_weight sample,
		       struct histogram *histogram)
{
	add_times(histogram, sample.time_ns, sample.time_ns);
	uint64_t start = offset_of(groups->view, sample.time_ns) * WHEN_BUCKETS;
	uint64_t width = MAX_OF(groups->span_ns, 1), bucket = start / width;
	if (!groups->spreads) {
		add_to_bucket(histogram, MIN_OF(bucket, WHEN_BUCKETS - 1), sample.weight);
		return;
	}
	uint64_t end = start + MIN_OF(sample.weight, LONGEST_NS - 1) * WHEN_BUCKETS;
	for (; bucket < WHEN_BUCKETS && start < end; start = ++bucket * width)
		add_to_bucket(histogram, bucket, MIN_OF(end, (bucket + 1) * width) - start);
}

static void add_group(const struct sample_groups *groups, size_t owner, struct histogram *histogram)
{
	for (size_t i = groups->starts[owner]; i < groups->starts[owner + 1]; i++)
		add_sample(groups, groups->samples[i], histogram);
}

static void add_histogram(const struct histogram *from, struct histogram *to)
{
	if (from->has_samples)
		add_times(to, from->first_ns, from->last_ns);
	for (uint32_t used = from->used; used; used &= used - 1)
		add_to_bucket(to, __builtin_ctz(used), from->buckets[__builtin_ctz(used)]);
}

// 100% is one busy CPU for time, and otherwise half of the fullest bucket.
static unsigned __int128 find_full(const struct sample_groups *groups, size_t sample_count)
{
	if (groups->spreads)
		return 2 * (unsigned __int128)groups->span_ns;
	struct histogram all = {0};
	for (size_t i = 0; i < sample_count; i++)
		add_sample(groups, groups->samples[i], &all);
	uint64_t fullest = 1;
	for (size_t i = 0; i < WHEN_BUCKETS; i++)
		fullest = MAX_OF(fullest, all.buckets[i]);
	return fullest;
}

// `owners` has an entry below `owner_count` for each row of the view; NULL means the rows.
static struct symfold_error *group_samples(const struct view *view, const uint32_t *owners,
					   size_t owner_count, struct sample_groups *out)
{
	out->view = view;
	out->span_ns = offset_of(view, view->end_ns);
	out->spreads = view->weight_is_time && out->span_ns;
	TRY(ALLOCATE(out->starts, owner_count + 2));
	uint32_t row;
	uint64_t weight;
	VECTOR_FOR_EACH(sample, &view->profile->samples) {
		if (view_find_sample(view, sample, &row, &weight))
			out->starts[(size_t)(owners ? owners[row] : row) + 2]++;
	}
	for (size_t i = 2; i < owner_count + 2; i++)
		out->starts[i] += out->starts[i - 1];
	size_t sample_count = out->starts[owner_count + 1];
	TRY(ALLOCATE(out->samples, sample_count));
	VECTOR_FOR_EACH(sample, &view->profile->samples) {
		if (view_find_sample(view, sample, &row, &weight))
			out->samples[out->starts[(size_t)(owners ? owners[row] : row) + 1]++] =
				(struct timed_weight){sample->time_ns, weight};
	}
	out->full = find_full(out, sample_count);
	return NULL;
}

static char bucket_character(uint64_t bucket, unsigned __int128 full)
{
	if (!bucket)
		return '_';
	unsigned __int128 thousandths = (unsigned __int128)bucket * 2000 / full;
	if (thousandths < 10)
		return thousandths ? 'o' : '.';
	if (thousandths >= 3500)
		return '*';
	return "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"[(size_t)thousandths / 100];
}

static struct when describe(const struct sample_groups *groups, const struct histogram *histogram)
{
	struct when when = {.first_ns = histogram->first_ns, .last_ns = histogram->last_ns};
	for (size_t i = 0; histogram->has_samples && i < WHEN_BUCKETS; i++)
		when.text[i] = bucket_character(histogram->buckets[i], groups->full);
	return when;
}

// Gives each row the deepest node on its stack, or the number of nodes if it is outside the tree.
static struct symfold_error *find_owning_nodes(const struct call_tree *tree, uint32_t *out)
{
	const struct stack_list *list = tree->list;
	SCOPED(free) uint32_t *deepest = NULL;
	TRY(ALLOCATE(deepest, list->stacks.count));
	// Nodes that start at the same stack come parents first, so the deepest stays.
	for (uint32_t i = 1; i < tree->nodes.count; i++)
		deepest[tree->nodes.items[i].stacks.first] = i;
	struct stack_range all = tree->nodes.items[0].stacks;
	for (uint32_t stack = all.first, node = 0; stack < all.end; stack++) {
		node = deepest[stack] ?: node;
		while (tree->nodes.items[node].stacks.end <= stack)
			node = tree->nodes.items[node].parent;
		deepest[stack] = node;
	}
	for (size_t i = 0; i < list->view->rows.count; i++) {
		uint32_t stack = list->stack_of_row[i];
		out[i] = stack >= all.first && stack < all.end ? deepest[stack]
							       : (uint32_t)tree->nodes.count;
	}
	return NULL;
}

struct symfold_error *when_of_nodes(const struct call_tree *tree, struct monitor *monitor,
				    struct when **out)
{
	const struct view *view = tree->list->view;
	SCOPED(free) uint32_t *owners = NULL;
	SCOPED(free) struct when *whens = NULL;
	SCOPED_VALUE(sample_groups_deinit) struct sample_groups groups = {0};
	TRY(ALLOCATE(owners, view->rows.count));
	TRY(find_owning_nodes(tree, owners));
	TRY(group_samples(view, owners, tree->nodes.count + 1, &groups));
	TRY(ALLOCATE(whens, tree->nodes.count));

	// Going backwards, a node's children are done just before it, so one sum for
	// each depth is enough.
	SCOPED_VALUE(vector_deinit) VECTOR(struct histogram) by_depth = {0};
	for (size_t i = tree->nodes.count; i--;) {
		TRY(monitor_check(monitor));
		size_t depth = tree->nodes.items[i].depth;
		if (by_depth.count <= depth)
			TRY(vector_resize(&by_depth, depth + 1));
		struct histogram *histogram = &by_depth.items[depth];
		add_group(&groups, i, histogram);
		whens[i] = describe(&groups, histogram);
		if (depth)
			add_histogram(histogram, histogram - 1);
		*histogram = (struct histogram){0};
	}
	*out = TAKE(whens);
	return NULL;
}

struct wanted_row {
	struct histogram histogram;
	size_t last_row; // plus one
};

static void add_row(const struct totals *totals, const struct sample_groups *groups, size_t row,
		    struct wanted_row *const *wanted_by_key)
{
	struct histogram histogram = {0};
	add_group(groups, row, &histogram);
	struct stack items = totals_items(totals, &totals->view->rows.items[row]);
	for (size_t i = 0; i < items.depth; i++) {
		uint32_t key = totals->keys[items.frames[i]];
		struct wanted_row *wanted = key == NO_ID ? NULL : wanted_by_key[key];
		if (wanted && wanted->last_row != row + 1) {
			wanted->last_row = row + 1;
			add_histogram(&histogram, &wanted->histogram);
		}
	}
}

struct symfold_error *when_of_totals(const struct totals *totals, size_t count,
				     struct monitor *monitor, struct when **out)
{
	const struct view *view = totals->view;
	SCOPED_VALUE(sample_groups_deinit) struct sample_groups groups = {0};
	SCOPED(free) struct wanted_row *wanted = NULL;
	SCOPED(free) struct wanted_row **wanted_by_key = NULL;
	TRY(group_samples(view, NULL, view->rows.count, &groups));
	TRY(ALLOCATE(wanted, count));
	TRY(ALLOCATE(wanted_by_key, totals->key_count));
	for (size_t i = 0; i < count; i++)
		wanted_by_key[totals->rows.items[i].key] = &wanted[i];
	for (size_t row = 0; row < view->rows.count; row++) {
		TRY(monitor_check(monitor));
		add_row(totals, &groups, row, wanted_by_key);
	}
	TRY(ALLOCATE(*out, count));
	for (size_t i = 0; i < count; i++)
		(*out)[i] = describe(&groups, &wanted[i].histogram);
	return NULL;
}

void when_timeline(const struct view *view, const bool *rows, int64_t span_ns, double *out,
		   size_t count)
{
	double parts_per_ns = (double)count / (double)MAX_OF(span_ns, 1);
	VECTOR_FOR_EACH(sample, &view->profile->samples) {
		uint32_t row;
		uint64_t weight;
		if (!view_find_sample(view, sample, &row, &weight) || (rows && !rows[row]))
			continue;
		double start = (double)MAX_OF(sample->time_ns, 0) * parts_per_ns;
		double left = (double)weight;
		size_t part = start < (double)count ? (size_t)start : count - 1;
		// Time fills one part and runs on into the next.
		while (view->weight_is_time && part + 1 < count &&
		       start + left * parts_per_ns > (double)(part + 1)) {
			double inside = ((double)(part + 1) - start) / parts_per_ns;
			out[part] += inside;
			left -= inside;
			start = (double)++part;
		}
		out[part] += left;
	}
}
