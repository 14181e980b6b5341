// A module's plain symbols by address, for the readers that compare their own names with them.
#ifndef SYMFOLD_SYMBOLS_INDEX_SYMBOL_LIST_H
#define SYMFOLD_SYMBOLS_INDEX_SYMBOL_LIST_H

#include "symbols/index/builder.h"

typedef VECTOR(struct index_symbol) symbol_list;

// Orders the symbols by address, the best alias first. Needed for the look-ups below.
MUST_USE struct symfold_error *symbol_list_sort(symbol_list *list);
// The best of the last symbols that start at or before `address`, or NULL.
const struct index_symbol *symbol_list_before(const symbol_list *list, uint64_t address);
// Whether the address lies after one function's end, and only aligns the next.
bool symbol_list_is_padding(const symbol_list *list, uint64_t address);

#endif
