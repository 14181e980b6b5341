#include "symbols/index/symbol_list.h"

#include "base/key_sort.h"

static int compare_aliases(const void *left, const void *right)
{
	const struct index_symbol *a = left, *b = right;
	return COMPARE(b->rank, a->rank) ?: bytes_compare(a->name, b->name);
}

static struct symfold_error *sort_by_start(symbol_list *list)
{
	SCOPED(free) struct keyed_id *order = NULL;
	TRY(ALLOCATE(order, 2 * list->count));
	for (size_t i = 0; i < list->count; i++)
		order[i] = (struct keyed_id){.key = list->items[i].start, .id = (uint32_t)i};
	key_sort(order, list->count, order + list->count);
	symbol_list sorted = {0};
	TRY(vector_reserve(&sorted, list->count));
	for (; sorted.count < list->count; sorted.count++)
		sorted.items[sorted.count] = list->items[order[sorted.count].id];
	vector_deinit(list);
	*list = sorted;
	return NULL;
}

struct symfold_error *symbol_list_sort(symbol_list *list)
{
	TRY(sort_by_start(list));
	struct index_symbol *items = list->items;
	for (size_t first = 0, next = 0; first < list->count; first = next) {
		while (next < list->count && items[next].start == items[first].start)
			next++;
		if (next - first > 1)
			qsort(items + first, next - first, sizeof(*items), compare_aliases);
	}
	return NULL;
}

const struct index_symbol *symbol_list_before(const symbol_list *list, uint64_t address)
{
	size_t count = VECTOR_PARTITION(symbol, list, symbol->start <= address);
	if (!count)
		return NULL;
	uint64_t start = list->items[count - 1].start;
	return &list->items[VECTOR_PARTITION(symbol, list, symbol->start < start)];
}

bool symbol_list_is_padding(const symbol_list *list, uint64_t address)
{
	enum { MOST_ALIGNMENT = 64 };
	const struct index_symbol *before = symbol_list_before(list, address);
	size_t next = VECTOR_PARTITION(symbol, list, symbol->start <= address);
	if (!before || !before->size || address - before->start < before->size ||
	    next == list->count)
		return false;
	uint64_t start = list->items[next].start;
	return start - (before->start + before->size) < MIN_OF(start & -start, MOST_ALIGNMENT);
}
