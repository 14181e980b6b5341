#include "symbols/index/builder.h"

#include "base/map.h"
#include "base/workers.h"
#include "symbols/index/layout.h"
#include "symbols/index/writer.h"

// What names an address, weakest first. An inlined call adds its depth to the last.
enum { PRIORITY_UNSIZED_SYMBOL, PRIORITY_SIZED_SYMBOL, PRIORITY_FUNCTION };

// An inlined range rarely crosses even one foreign function; the bound keeps the time linear.
enum { MOST_PIECES_CROSSED = 64 };

// Below this, starting threads to finish the index costs more than they save.
enum { PARALLEL_FROM_LINES = 10000 };

struct lineage {
	uint32_t function, depth;
};

struct pending_symbol {
	struct index_symbol symbol;
	size_t order;
};

struct index_builder {
	struct wanted_addresses wanted;
	size_t last_wanted; // where the last search for a line row ended
	bool is_detailed;
	unsigned jobs;
	struct index_content content;
	struct table scope_table;
	VECTOR(struct lineage) lineages; // of each scope
	intervals functions, inlines;
	VECTOR(struct pending_symbol) symbols;
	struct arena symbol_names;
};

struct symfold_error *index_builder_create(struct wanted_addresses wanted,
					   struct index_builder **out)
{
	TRY(ALLOCATE(*out, 1));
	(*out)->wanted = wanted;
	(*out)->jobs = 1;
	return NULL;
}

void index_builder_destroy(struct index_builder *builder)
{
	if (!builder)
		return;
	string_pool_deinit(&builder->content.strings);
	vector_deinit(&builder->content.scopes);
	vector_deinit(&builder->content.spans);
	vector_deinit(&builder->content.lines);
	vector_deinit(&builder->content.bounds);
	source_table_deinit(&builder->content.sources);
	vector_deinit(&builder->content.columns);
	vector_deinit(&builder->content.scope_details);
	for (size_t table = 0; table < SYMBOL_TABLE_COUNT; table++)
		vector_deinit(&builder->content.symbol_tables[table]);
	table_deinit(&builder->scope_table);
	vector_deinit(&builder->lineages);
	vector_deinit(&builder->functions);
	vector_deinit(&builder->inlines);
	vector_deinit(&builder->symbols);
	arena_deinit(&builder->symbol_names);
	free(builder);
}

// The lowest item that would want `address`.
static uint64_t item_for(struct wanted_addresses wanted, uint64_t address)
{
	return wanted.are_blocks ? address - address % INDEX_BLOCK_BYTES : address;
}

size_t wanted_addresses_next(struct wanted_addresses wanted, uint64_t address)
{
	address = item_for(wanted, address);
	size_t low = 0;
	for (size_t count = wanted.count; count; count /= 2)
		low += wanted.items[low + count / 2] < address ? count - count / 2 : 0;
	return low;
}

static bool wanted_from(struct wanted_addresses wanted, size_t next, uint64_t end)
{
	return next < wanted.count && wanted.items[next] < end;
}

struct wanted_addresses index_builder_wanted(const struct index_builder *builder)
{
	return builder->wanted;
}

bool index_builder_wants(const struct index_builder *builder, uint64_t start, uint64_t end)
{
	struct wanted_addresses wanted = builder->wanted;
	return start < end &&
	       (!wanted.items || wanted_from(wanted, wanted_addresses_next(wanted, start), end));
}

bool index_builder_wants_any(const struct index_builder *builder, const intervals *ranges)
{
	VECTOR_FOR_EACH(range, ranges) {
		if (index_builder_wants(builder, range->start, range->end))
			return true;
	}
	return false;
}

// Line rows come in order and by the million, so the last answer usually still holds.
static bool wants_row(struct index_builder *builder, uint64_t start, uint64_t end)
{
	struct wanted_addresses wanted = builder->wanted;
	if (start >= end || !wanted.items)
		return start < end;
	size_t next = builder->last_wanted;
	start = item_for(wanted, start);
	if (wanted_from(wanted, next, start) || (next && wanted.items[next - 1] >= start))
		builder->last_wanted = wanted_addresses_next(wanted, start);
	return wanted_from(wanted, builder->last_wanted, end);
}

struct symfold_error *index_builder_string(struct index_builder *builder, struct bytes text,
					   uint32_t *out)
{
	return string_pool_intern(&builder->content.strings, text, out);
}

void index_builder_make_detailed(struct index_builder *builder)
{
	builder->is_detailed = true;
}

bool index_builder_is_detailed(const struct index_builder *builder)
{
	return builder->is_detailed;
}

struct symfold_error *index_builder_scope(struct index_builder *builder, struct index_scope scope,
					  uint32_t *out)
{
	static const struct scope_detail none;
	return index_builder_detailed_scope(builder, scope, &none, out);
}

static struct symfold_error *append_scope(struct index_builder *builder, struct index_scope scope,
					  const struct scope_detail *detail, uint32_t *out)
{
	*out = builder->content.scopes.count;
	if (*out >= INDEX_AMBIGUOUS - 1)
		return error_create(ERROR_LIMIT, "too many functions and inlined calls");
	struct lineage lineage = {.function = *out};
	if (scope.parent != NO_ID) {
		lineage = builder->lineages.items[scope.parent];
		lineage.depth++;
	}
	TRY(vector_push(&builder->lineages, lineage));
	TRY(vector_push(&builder->content.scopes, scope));
	return builder->is_detailed ? vector_push(&builder->content.scope_details, *detail) : NULL;
}

struct symfold_error *index_builder_detailed_scope(struct index_builder *builder,
						   struct index_scope scope,
						   const struct scope_detail *detail, uint32_t *out)
{
	uint64_t hash = hash_pair(map_key(scope.parent, scope.name),
				  map_key(scope.call_file, scope.call_line));
	if (builder->is_detailed)
		hash = hash_bytes(bytes_of(detail, sizeof(*detail)), hash);
	TABLE_FOR_EACH_MATCH(id, &builder->scope_table, hash) {
		if (!memcmp(&builder->content.scopes.items[id], &scope, sizeof(scope)) &&
		    (!builder->is_detailed ||
		     !memcmp(&builder->content.scope_details.items[id], detail, sizeof(*detail)))) {
			*out = id;
			return NULL;
		}
	}
	TRY(append_scope(builder, scope, detail, out));
	return table_insert(&builder->scope_table, hash, *out);
}

struct symfold_error *index_builder_add_range(struct index_builder *builder, uint32_t scope,
					      uint64_t start, uint64_t end)
{
	if (!index_builder_wants(builder, start, end))
		return NULL;
	uint32_t depth = builder->lineages.items[scope].depth;
	intervals *list = depth ? &builder->inlines : &builder->functions;
	return vector_push(list, (struct interval){start, end, scope, PRIORITY_FUNCTION + depth});
}

static inline struct symfold_error *add_row(struct index_builder *builder, intervals *lines,
					    uint64_t start, uint64_t end, uint64_t value)
{
	if (!wants_row(builder, start, end))
		return NULL;
	if (lines->count && vector_last(lines)->end == start &&
	    vector_last(lines)->value == value) {
		vector_last(lines)->end = end;
		return NULL;
	}
	return vector_push(lines, (struct interval){start, end, value, UINT32_MAX - lines->count});
}

struct symfold_error *index_builder_add_line(struct index_builder *builder, uint64_t start,
					     uint64_t end, uint32_t file, uint32_t line)
{
	return add_row(builder, &builder->content.lines, start, end, map_key(file, line));
}

struct symfold_error *index_builder_add_column(struct index_builder *builder, uint64_t start,
					       uint64_t end, uint32_t column,
					       uint32_t discriminator)
{
	return add_row(builder, &builder->content.columns, start, end,
		       map_key(discriminator, column));
}

struct symfold_error *index_builder_add_frames(struct index_builder *builder, uint64_t start,
					       uint64_t end, const struct source_frame *frames,
					       size_t count)
{
	if (!count || !index_builder_wants(builder, start, end))
		return NULL;
	struct index_scope scope = {.parent = NO_ID};
	for (size_t i = count; i--;) {
		TRY(index_builder_string(builder, frames[i].function, &scope.name));
		TRY(index_builder_scope(builder, scope, &scope.parent));
		if (i == count - 1 || i == 0)
			TRY(index_builder_add_range(builder, scope.parent, start, end));
		if (i == count - 1 && frames[i].ambiguous)
			vector_last(&builder->functions)->value |= INDEX_AMBIGUOUS;
		TRY(index_builder_string(builder, frames[i].file, &scope.call_file));
		scope.call_line = frames[i].line;
	}
	return index_builder_add_line(builder, start, end, scope.call_file, scope.call_line);
}

struct symfold_error *index_builder_add_symbol(struct index_builder *builder,
					       const struct index_symbol *symbol)
{
	// Even an unwanted one is kept, without its name: it may end an unsized one.
	struct pending_symbol pending = {*symbol, builder->symbols.count};
	pending.symbol.name = BYTES_LITERAL("");
	if (!symbol->size || index_builder_wants(builder, symbol->start,
						 saturating_add(symbol->start, symbol->size))) {
		const char *copy;
		TRY(arena_copy(&builder->symbol_names, symbol->name, &copy));
		pending.symbol.name = bytes_of(copy, symbol->name.size);
	}
	return vector_push(&builder->symbols, pending);
}

struct symfold_error *index_builder_add_bounds(struct index_builder *builder, uint64_t start,
					       uint64_t end, uint64_t function_start)
{
	if (!index_builder_wants(builder, start, end))
		return NULL;
	return vector_push(&builder->content.bounds, (struct interval){start, end, function_start});
}

struct symfold_error *index_builder_add_table_symbol(struct index_builder *builder,
						     enum symbol_table_kind table,
						     const struct table_symbol *symbol)
{
	symbol_rows *rows = &builder->content.symbol_tables[table];
	struct symbol_row row = {
		.start = symbol->start,
		.end = symbol->end,
		.flags = (symbol->is_sized ? INDEX_SYMBOL_SIZED : 0) |
			 (symbol->is_data ? INDEX_SYMBOL_DATA : 0),
		.order = rows->count,
	};
	TRY(index_builder_string(builder, symbol->name, &row.name));
	TRY(index_builder_string(builder, symbol->file, &row.file));
	return vector_push(rows, row);
}

static int compare_symbol_rows(const void *left, const void *right)
{
	const struct symbol_row *a = left, *b = right;
	return COMPARE(a->start, b->start) ?: COMPARE(a->flags & INDEX_SYMBOL_SIZED, b->flags & INDEX_SYMBOL_SIZED) ?: COMPARE(a->end, b->end) ?: COMPARE(a->order, b->order);
}

struct symfold_error *index_builder_add_source(struct index_builder *builder,
					       const struct source_record *record)
{
	return source_table_add(&builder->content.sources, &builder->content.strings, record);
}

struct symfold_error *index_builder_create_like(const struct index_builder *builder,
						struct index_builder **out)
{
	TRY(index_builder_create(builder->wanted, out));
	(*out)->is_detailed = builder->is_detailed;
	return NULL;
}

struct symfold_error *index_builder_presort(struct index_builder *part)
{
	return intervals_make_disjoint(&part->content.lines)
		       ?: intervals_make_disjoint(&part->content.columns);
}

// Turns a string of `part` into one of `builder`, and remembers it in `strings`. Only strings in
// use are copied. Embedded source text that lost to another unit's would otherwise stay in the
// index, where an export could not find it to take it out.
static inline struct symfold_error *merge_string(struct index_builder *builder,
						 const struct index_builder *part,
						 uint32_t *strings, uint32_t *id)
{
	if (*id && !strings[*id])
		TRY(index_builder_string(builder, string_pool_bytes(&part->content.strings, *id),
					 &strings[*id]));
	*id = *id ? strings[*id] : 0;
	return NULL;
}

static struct symfold_error *merge_scope(struct index_builder *builder,
					 const struct index_builder *part, size_t id,
					 uint32_t *strings, uint32_t *scopes)
{
	struct index_scope scope = part->content.scopes.items[id];
	struct scope_detail detail = {0};
	if (part->is_detailed)
		detail = part->content.scope_details.items[id];
	TRY(merge_string(builder, part, strings, &scope.name));
	TRY(merge_string(builder, part, strings, &scope.call_file));
	TRY(merge_string(builder, part, strings, &detail.start_file));
	if (scope.parent == NO_ID)
		return index_builder_detailed_scope(builder, scope, &detail, &scopes[id]);
	// Two parts seldom have equal calls, so looking for those would only cost time.
	scope.parent = scopes[scope.parent];
	return append_scope(builder, scope, &detail, &scopes[id]);
}

struct symfold_error *index_builder_merge(struct index_builder *builder,
					  const struct index_builder *part, u32_vector *scopes_out)
{
	const struct index_content *content = &part->content;
	SCOPED_VALUE(vector_deinit) u32_vector strings = {0};
	TRY(vector_resize(&strings, string_pool_count(&content->strings)));
	TRY(vector_resize(scopes_out, content->scopes.count));
	for (size_t id = 0; id < content->scopes.count; id++)
		TRY(merge_scope(builder, part, id, strings.items, scopes_out->items));
	VECTOR_FOR_EACH(row, &content->lines) {
		uint32_t file = row->value >> 32;
		TRY(merge_string(builder, part, strings.items, &file));
		TRY(index_builder_add_line(builder, row->start, row->end, file,
					   (uint32_t)row->value));
	}
	VECTOR_FOR_EACH(row, &content->columns)
		TRY(add_row(builder, &builder->content.columns, row->start, row->end, row->value));
	return source_table_merge(&builder->content.sources, &builder->content.strings,
				  &content->sources, &content->strings);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct pending_symbol *a = left, *b = right;
	return COMPARE(a->symbol.start, b->symbol.start)
		       ?: COMPARE(b->symbol.rank, a->symbol.rank) ?: COMPARE(a->order, b->order);
}

static struct symfold_error *settle_symbol(struct index_builder *builder,
					   const struct index_symbol *symbol, uint64_t end)
{
	if (!symbol->name.size || !index_builder_wants(builder, symbol->start, end))
		return NULL;
	intervals *spans = &builder->content.spans;
	struct interval span = {symbol->start, end, 0,
				symbol->size ? PRIORITY_SIZED_SYMBOL : PRIORITY_UNSIZED_SYMBOL};
	const struct interval *alias = spans->count ? vector_last(spans) : NULL;
	if (alias && alias->start == span.start && alias->end >= end &&
	    alias->priority >= span.priority)
		return NULL;

	struct index_scope scope = {.parent = NO_ID};
	uint32_t id;
	TRY(index_builder_string(builder, symbol->name, &scope.name));
	TRY(index_builder_scope(builder, scope, &id));
	span.value = id | (symbol->ambiguous ? INDEX_AMBIGUOUS : 0);
	return vector_push(spans, span);
}

static struct symfold_error *settle_symbols(struct index_builder *builder)
{
	vector_sort(&builder->symbols, compare_symbols);
	const struct pending_symbol *symbols = builder->symbols.items;
	size_t count = builder->symbols.count;
	for (size_t first = 0, next = 0; first < count; first = next) {
		uint64_t start = symbols[first].symbol.start;
		bool sized = false;
		for (; next < count && symbols[next].symbol.start == start; next++)
			sized |= symbols[next].symbol.size != 0;
		uint64_t next_start = next < count ? symbols[next].symbol.start : UINT64_MAX;

		for (size_t i = first; i < next; i++) {
			const struct index_symbol *symbol = &symbols[i].symbol;
			// An unsized alias must not reach past the end that another gives.
			if (symbol->size)
				TRY(settle_symbol(builder, symbol,
						  saturating_add(start, symbol->size)));
			else if (!sized)
				TRY(settle_symbol(builder, symbol,
						  MIN_OF(next_start, symbol->limit ?: UINT64_MAX)));
		}
	}
	return NULL;
}

// Other symbolizers call a function in assembly by the last of its aliases.
static void prefer_last_aliases(struct index_builder *builder)
{
	struct interval *first = builder->functions.items;
	VECTOR_FOR_EACH(function, &builder->functions) {
		uint64_t scope = function->value & ~INDEX_AMBIGUOUS;
		if (function->start != first->start)
			first = function;
		else if (function->end == first->end &&
			 (builder->content.scope_details.items[scope].flags & SCOPE_OF_ASSEMBLY))
			first->value = function->value;
	}
}

static void mark_folded(intervals *functions)
{
	struct interval *items = functions->items;
	for (size_t first = 0, next = 0; first < functions->count; first = next) {
		bool folded = false;
		for (; next < functions->count && items[next].start == items[first].start; next++)
			folded |= items[next].value != items[first].value;
		for (size_t i = first; folded && i < next; i++)
			items[i].value |= INDEX_AMBIGUOUS;
	}
}

// Keeps the parts of an inlined call where its own function has won.
static struct symfold_error *settle_inline(struct index_builder *builder, struct interval call)
{
	const intervals *functions = &builder->functions;
	uint32_t owner = builder->lineages.items[call.value].function;
	size_t first = intervals_next(functions, call.start);
	size_t last = MIN_OF(functions->count, first + MOST_PIECES_CROSSED);
	for (size_t i = first; i < last && functions->items[i].start < call.end; i++) {
		const struct interval *piece = &functions->items[i];
		struct interval part = {
			MAX_OF(call.start, piece->start), MIN_OF(call.end, piece->end),
			call.value | (piece->value & INDEX_AMBIGUOUS), call.priority};
		if ((piece->value & ~INDEX_AMBIGUOUS) == owner)
			TRY(vector_push(&builder->content.spans, part));
	}
	return NULL;
}

static struct symfold_error *settle_spans(struct index_builder *builder)
{
	struct index_content *content = &builder->content;
	TRY(settle_symbols(builder));
	TRY(intervals_sort(&builder->functions));
	if (builder->is_detailed)
		prefer_last_aliases(builder);
	mark_folded(&builder->functions);
	TRY(intervals_make_disjoint(&builder->functions));
	TRY(vector_append(&content->spans, builder->functions.items, builder->functions.count));
	VECTOR_FOR_EACH(call, &builder->inlines)
		TRY(settle_inline(builder, *call));
	vector_deinit(&builder->inlines);
	return intervals_sort(&content->spans);
}

static struct symfold_error *settle_tables(struct index_builder *builder)
{
	struct index_content *content = &builder->content;
	TRY(intervals_sort(&content->lines));
	TRY(intervals_sort(&content->bounds));
	TRY(intervals_sort(&content->columns));
	for (size_t table = 0; table < SYMBOL_TABLE_COUNT; table++)
		vector_sort(&content->symbol_tables[table], compare_symbol_rows);
	return NULL;
}

static struct symfold_error *settle_half(void *builder, size_t half)
{
	return half ? settle_tables(builder) : settle_spans(builder);
}

void index_builder_set_jobs(struct index_builder *builder, unsigned jobs)
{
	builder->jobs = workers_count(jobs);
}

struct symfold_error *index_builder_finish(struct index_builder *builder,
					   const struct index_info *info, struct buffer *out)
{
	struct index_content *content = &builder->content;
	unsigned jobs = content->lines.count >= PARALLEL_FROM_LINES ? builder->jobs : 1;
	TRY(workers_run(jobs, 2, settle_half, builder));
	if (builder->wanted.are_blocks)
		content->blocks = builder->wanted;
	struct index_info described = *info;
	described.is_detailed = builder->is_detailed;
	described.partial = builder->wanted.items != NULL;
	return index_write(content, &described, jobs, out);
}
