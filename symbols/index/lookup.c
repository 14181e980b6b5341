// The look-ups of index.h, in an index that is open.
#include "symbols/index/rows.h"

static uint64_t all_ones(const struct row_table *table, unsigned column)
{
	return UINT64_MAX >> table->unused_bits[column];
}

uint32_t index_scope_of_span(const struct index *index, size_t span)
{
	if (span == NO_ROW)
		return NO_ID;
	const struct row_table *spans = index_table(index, INDEX_SPANS);
	uint64_t scope = row_cell(spans, span, SPAN_SCOPE) & all_ones(spans, SPAN_SCOPE) >> 1;
	// All ones, which is none, is never the number of a scope.
	return scope < index_table(index, INDEX_SCOPES)->count ? (uint32_t)scope : NO_ID;
}

static struct symfold_error *find_frames(const struct index *index, uint64_t address,
					 source_frames *frames)
{
	frames->count = 0;
	const struct row_table *spans = index_table(index, INDEX_SPANS);
	const struct row_table *lines = index_table(index, INDEX_LINES);
	const struct row_table *scopes = index_table(index, INDEX_SCOPES);
	// The two searches advance together, so that their waits on memory overlap.
	struct row_search span_search = row_search_for(spans, address);
	struct row_search line_search = row_search_for(lines, address);
	while (span_search.count > 1 || line_search.count > 1) {
		row_search_step(&span_search);
		row_search_step(&line_search);
	}
	size_t span = row_search_result(&span_search), line = row_search_result(&line_search);
	uint64_t scope = index_scope_of_span(index, span);
	if (scope == NO_ID)
		return NULL;

	struct source_frame frame = {
		.file = BYTES_LITERAL(""),
		.ambiguous = row_cell(spans, span, SPAN_SCOPE) != scope,
	};
	if (line != NO_ROW) {
		frame.file = string_at(index, row_cell(lines, line, LINE_FILE));
		frame.line = row_cell(lines, line, LINE_NUMBER);
	}
	// A parent precedes its children, so even a hostile chain ends.
	for (size_t limit = scopes->count; scope < limit;) {
		frame.function = string_at(index, row_cell(scopes, scope, SCOPE_NAME));
		TRY(vector_push(frames, frame));
		frame.file = string_at(index, row_cell(scopes, scope, SCOPE_CALL_FILE));
		frame.line = row_cell(scopes, scope, SCOPE_CALL_LINE);
		limit = scope;
		scope = row_cell(scopes, scope, SCOPE_PARENT);
	}
	return NULL;
}

struct symfold_error *index_lookup(const struct index *index, uint64_t address,
				   source_frames *frames)
{
	index = index_piece_at(index, address);
	TRY(find_frames(index, address, frames));
	return index_check_unchanged(index);
}

// The function that a span lies in, or NO_ID.
static uint32_t function_of_span(const struct index *index, size_t span)
{
	const struct row_table *scopes = index_table(index, INDEX_SCOPES);
	uint32_t function = index_scope_of_span(index, span);
	while (function != NO_ID && row_cell(scopes, function, SCOPE_PARENT) < function)
		function = row_cell(scopes, function, SCOPE_PARENT);
	return function;
}

// NO_ROW unless a row holds the address and another ends that row.
static size_t find_closed_row(const struct row_table *table, uint64_t address)
{
	size_t row = row_find(table, address);
	return row != NO_ROW && row + 1 < table->count ? row : NO_ROW;
}

bool index_extent(const struct index *index, uint64_t address, uint64_t *start_out,
		  uint64_t *end_out)
{
	index = index_piece_at(index, address);
	const struct row_table *table = index_table(index, INDEX_SPANS);
	size_t first = find_closed_row(table, address), end;
	uint32_t function = function_of_span(index, first);
	if (function != NO_ID) {
		for (end = first;
		     end + 1 < table->count && function_of_span(index, end) == function;)
			end++;
		while (first && function_of_span(index, first - 1) == function)
			first--;
	} else {
		table = index_table(index, INDEX_BOUNDS);
		first = find_closed_row(table, address);
		if (first == NO_ROW || row_cell(table, first, BOUND_START) == UINT64_MAX)
			return false;
		end = first + 1;
	}
	*start_out = row_address(table, first);
	*end_out = row_address(table, end);
	return true;
}

bool index_function_start(const struct index *index, uint64_t address, uint64_t *out)
{
	const struct row_table *bounds = index_table(index_piece_at(index, address), INDEX_BOUNDS);
	size_t row = row_find(bounds, address);
	if (row == NO_ROW || row_cell(bounds, row, BOUND_START) == UINT64_MAX)
		return false;
	*out = row_cell(bounds, row, BOUND_START);
	return true;
}
