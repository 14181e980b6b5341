#include "symbols/dwarf/functions.h"

#include "symbols/dwarf/entry_name.h"
#include "symbols/dwarf/entry_ranges.h"
#include "symbols/names/function_name.h"

void function_reader_deinit(struct function_reader *reader)
{
	vector_deinit(&reader->ranges);
	declarations_deinit(&reader->declarations);
}

static unsigned language_of(const struct function_reader *reader)
{
	return entry_number(&reader->unit->root, AT_LANGUAGE);
}

static bool is_detailed(const struct function_reader *reader)
{
	return index_builder_is_detailed(reader->out->builder);
}

static bool has_scoped_names(const struct function_reader *reader)
{
	return !unit_is_c(reader->unit) && language_of(reader) != DW_LANG_Go &&
	       language_of(reader) != DW_LANG_Mips_Assembler;
}

// The symbol's name wins where it is the one that users know, so that installing
// debug information does not turn `malloc` into `__libc_malloc`.
static struct symfold_error *name_function(const struct function_reader *reader, Dwarf_Die die,
					   uint64_t start, struct bytes *out)
{
	struct debug_file *file = reader->unit->file;
	uint64_t offset = die_offset(file, die);
	const struct index_symbol *symbol = symbol_list_before(reader->claims->symbols, start);
	struct bytes label = symbol && symbol->start == start ? symbol->name : BYTES_LITERAL("");
	// DWARF may call a parallel region after the function that it was taken from.
	struct bytes region = function_name_region(label);
	if (region.size) {
		*out = bytes_head(label, region.data + region.size - label.data);
		return NULL;
	}
	TRY(entry_name(file, offset, false, out));
	if (function_name_is_mangled(*out))
		return NULL;

	// gcc's copies of a function end in such as `.isra.0`. Rust's names hold dots.
	if (function_name_is_mangled(label) && language_of(reader) != DW_LANG_Rust)
		label = bytes_head(label, bytes_find(label, '.'));
	if (label.size &&
	    (!out->size || language_of(reader) == DW_LANG_Mips_Assembler ||
	     function_name_is_mangled(label) || function_name_qualifies(label, *out) ||
	     function_name_qualifies(*out, label) ||
	     function_name_underscores(label) < function_name_underscores(*out))) {
		*out = label;
		return NULL;
	}
	return has_scoped_names(reader) && !bytes_equal(label, *out)
		       ? entry_name(file, offset, true, out)
		       : NULL;
}

// The part of a scope's detail that its own entry gives, once the reader has its ranges.
static struct scope_detail detail_of(const struct function_reader *reader,
				     const struct entry *entry)
{
	return (struct scope_detail){
		.start = reader->ranges.count ? reader->ranges.items[0].start : 0,
		.call_column = entry_number(entry, AT_CALL_COLUMN),
		.call_discriminator = entry_number(entry, AT_DISCRIMINATOR),
		.flags = SCOPE_DESCRIBED | (entry_has(entry, AT_LOW_PC) ? SCOPE_ONE_RANGE : 0),
	};
}

// Names a function for a detailed index, and completes its detail.
static struct symfold_error *declare(struct function_reader *reader, struct debug_file *file,
				     uint64_t offset, struct bytes *name,
				     struct scope_detail *detail)
{
	struct declaration declaration;
	TRY(declarations_get(&reader->declarations, reader->unit, file, offset, &declaration));
	*name = declaration.name;
	detail->start_line = declaration.line;
	if (declaration.has_linkage_name || unit_is_c(reader->unit) ||
	    language_of(reader) == DW_LANG_Mips_Assembler)
		detail->flags |= SCOPE_LINKED_NAME;
	if (language_of(reader) == DW_LANG_Mips_Assembler)
		detail->flags |= SCOPE_OF_ASSEMBLY;
	return declaration.file_unit && unit_is_same(reader->unit, declaration.file_unit)
		       ? line_program_file(reader->lines, declaration.file, &detail->start_file)
		       : NULL;
}

static struct symfold_error *settle_call(struct function_reader *reader, struct code_frame *call)
{
	if (call->scope != NO_ID)
		return NULL;
	TRY(settle_call(reader, call->parent));
	struct bytes name = {0};
	if (call->origin_file && is_detailed(reader))
		TRY(declare(reader, call->origin_file, call->origin, &name, &call->detail));
	else if (call->origin_file)
		TRY(entry_name(call->origin_file, call->origin, has_scoped_names(reader), &name));
	// Without its dwz file a call may have no name. Its code then counts as its caller's.
	if (!name.size) {
		call->scope = call->parent->scope;
		return NULL;
	}
	struct index_builder *builder = reader->out->builder;
	struct index_scope scope = {.parent = call->parent->scope, .call_line = call->call_line};
	TRY(index_builder_string(builder, name, &scope.name));
	TRY(line_program_file(reader->lines, call->call_file, &scope.call_file));
	return index_builder_detailed_scope(builder, scope, &call->detail, &call->scope);
}

static struct symfold_error *add_ranges(const struct function_reader *reader,
					const struct code_frame *frame, intervals *out)
{
	VECTOR_FOR_EACH(range, &reader->ranges)
		TRY(vector_push(out, (struct interval){.start = range->start,
						       .end = range->end,
						       .value = frame->scope,
						       .priority = frame->function}));
	return NULL;
}

struct symfold_error *function_reader_add_call(struct function_reader *reader, Dwarf_Die die,
					       struct code_frame *parent, struct code_frame *out)
{
	struct debug_file *file = reader->unit->file;
	struct entry entry;
	uint32_t details =
		is_detailed(reader) ? AT_BIT(AT_CALL_COLUMN) | AT_BIT(AT_DISCRIMINATOR) : 0;
	TRY(entry_read(file, die,
		       RANGE_ATTRIBUTES | details | AT_BIT(AT_ORIGIN) | AT_BIT(AT_CALL_FILE) |
			       AT_BIT(AT_CALL_LINE),
		       &entry));
	TRY(entry_ranges(reader->unit, &entry, reader->code, &reader->ranges));
	*out = (struct code_frame){
		.parent = parent,
		.scope = NO_ID,
		.function = parent->function,
		.origin_file = entry_origin_file(file, &entry),
		.origin = entry_number(&entry, AT_ORIGIN),
		.call_file = entry_has(&entry, AT_CALL_FILE) ? entry_number(&entry, AT_CALL_FILE)
							     : UINT64_MAX,
		.call_line = entry_number(&entry, AT_CALL_LINE),
		.detail = detail_of(reader, &entry),
	};
	if (!index_builder_wants_any(reader->out->builder, &reader->ranges))
		return NULL;
	TRY(settle_call(reader, out));
	return out->scope != parent->scope ? add_ranges(reader, out, &reader->out->call_ranges)
					   : NULL;
}

struct symfold_error *function_reader_add_function(struct function_reader *reader, Dwarf_Die die,
						   struct code_frame *out)
{
	struct debug_file *file = reader->unit->file;
	struct unit_code *code = reader->out;
	struct entry entry;
	*out = (struct code_frame){.scope = NO_ID, .function = code->function_starts.count};
	TRY(entry_read(file, die, RANGE_ATTRIBUTES, &entry));
	TRY(entry_ranges(reader->unit, &entry, reader->code, &reader->ranges));
	if (!index_builder_wants_any(code->builder, &reader->ranges))
		return NULL;

	uint64_t start = reader->ranges.items[0].start;
	struct bytes name;
	struct index_scope scope = {.parent = NO_ID};
	struct scope_detail detail = detail_of(reader, &entry);
	TRY(is_detailed(reader) ? declare(reader, file, die_offset(file, die), &name, &detail)
				: name_function(reader, die, start, &name));
	if (!name.size)
		return NULL;
	TRY(index_builder_string(code->builder, name, &scope.name));
	TRY(index_builder_detailed_scope(code->builder, scope, &detail, &out->scope));
	TRY(vector_push(&code->function_starts, start));
	TRY(add_ranges(reader, out, &code->function_ranges));
	if (claims_is_lost(reader->claims, reader->unit_offset, start))
		out->scope = NO_ID;
	return NULL;
}
