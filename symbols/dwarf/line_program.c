// DWARF 5, section 6.2.
#include "symbols/dwarf/line_program.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/limits.h"
#include "symbols/dwarf/dwarf_object.h"

// Kinds of content that older headers of libdwarf lack.
enum { CONTENT_SOURCE = 6, CONTENT_LLVM_SOURCE = 0x2001 };

void line_program_deinit(struct line_program *program)
{
	vector_deinit(&program->directories);
	vector_deinit(&program->files);
	buffer_deinit(&program->path);
}

struct header {
	struct cursor cursor;
	const struct debug_sections *sections;
	unsigned offset_size;
};

static struct symfold_error *read_field(struct header *header, uint64_t form, struct bytes *text,
					uint64_t *number)
{
	struct cursor *cursor = &header->cursor;
	switch (form) {
	case DW_FORM_string:
		*text = cursor_cstring(cursor);
		return NULL;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		return debug_sections_string(header->sections,
					     form == DW_FORM_strp ? DEBUG_STR : DEBUG_LINE_STR,
					     cursor_pointer(cursor, header->offset_size), text);
	case DW_FORM_udata:
		*number = cursor_uleb128(cursor);
		return NULL;
	case DW_FORM_data1:
		*number = cursor_u8(cursor);
		return NULL;
	case DW_FORM_data2:
		*number = cursor_le16(cursor);
		return NULL;
	case DW_FORM_data4:
	case DW_FORM_data8:
		*number = cursor_pointer(cursor, form == DW_FORM_data4 ? 4 : 8);
		return NULL;
	case DW_FORM_data16:
		*text = cursor_bytes(cursor, 16);
		return NULL;
	case DW_FORM_block:
		*text = cursor_bytes(cursor, cursor_uleb128(cursor));
		return NULL;
	default:
		return error_create(ERROR_UNSUPPORTED, "its file table uses form %#" PRIx64, form);
	}
}

static struct symfold_error *read_table(struct header *header, line_files *out)
{
	struct cursor *cursor = &header->cursor;
	struct {
		uint64_t content, form;
	} fields[UINT8_MAX];
	unsigned field_count = cursor_u8(cursor);
	for (unsigned i = 0; i < field_count; i++) {
		fields[i].content = cursor_uleb128(cursor);
		fields[i].form = cursor_uleb128(cursor);
	}
	// Every field takes a byte at least, so the header's size bounds this loop.
	for (uint64_t left = cursor_uleb128(cursor); left && field_count && !cursor_failed(cursor);
	     left--) {
		struct line_file file = {.path = NO_ID};
		for (unsigned i = 0; i < field_count; i++) {
			struct bytes text = {0};
			uint64_t number = 0;
			TRY(read_field(header, fields[i].form, &text, &number));
			if (fields[i].content == DW_LNCT_path)
				file.name = text;
			else if (fields[i].content == DW_LNCT_directory_index)
				file.directory = number;
			else if (fields[i].content == DW_LNCT_MD5)
				file.md5 = text;
			else if (fields[i].content == CONTENT_LLVM_SOURCE ||
				 fields[i].content == CONTENT_SOURCE)
				file.text = text;
		}
		// That is how a file without text is written among files that have one.
		if (bytes_is(file.text, "\n"))
			file.text = (struct bytes){0};
		TRY(vector_push(out, file));
	}
	return NULL;
}

static struct symfold_error *read_old_table(struct cursor *cursor, bool has_numbers,
					    line_files *out)
{
	struct line_file file = {.path = NO_ID};
	do {
		TRY(vector_push(out, file));
		file.name = cursor_cstring(cursor);
		if (file.name.size && has_numbers) {
			file.directory = cursor_uleb128(cursor);
			cursor_uleb128(cursor); // time
			cursor_uleb128(cursor); // size
		}
	} while (file.name.size);
	return NULL;
}

// Moves `section` past the program.
static struct symfold_error *read_header(struct line_program *program,
					 const struct debug_sections *sections,
					 struct cursor *section)
{
	uint64_t length = cursor_le32(section);
	unsigned offset_size = length == UINT32_MAX ? 8 : 4;
	if (offset_size == 8)
		length = cursor_le64(section);
	struct cursor whole = cursor_over(cursor_bytes(section, length));
	unsigned version = cursor_le16(&whole);
	if (version >= 5)
		cursor_skip(&whole, 2); // the sizes of an address and a segment
	length = cursor_pointer(&whole, offset_size);
	struct header header = {cursor_over(cursor_bytes(&whole, length)), sections, offset_size};
	if (cursor_failed(&whole))
		return error_create(ERROR_TRUNCATED, "its line program is cut short");
	if (version < 2 || version > 5)
		return error_create(ERROR_UNSUPPORTED, "its line program has version %u", version);

	struct cursor *cursor = &header.cursor;
	program->instruction_bytes = cursor_u8(cursor);
	cursor_skip(cursor, version >= 4 ? 2 : 1); // operations in an instruction; is_stmt
	program->line_base = (int8_t)cursor_u8(cursor);
	program->line_range = cursor_u8(cursor);
	program->opcode_base = cursor_u8(cursor);
	if (!program->line_range || !program->opcode_base)
		return error_create(ERROR_DAMAGED, "its line program's header is damaged");
	program->operand_counts = cursor_bytes(cursor, program->opcode_base - 1);
	if (version >= 5)
		TRY(read_table(&header, &program->directories)
			    ?: read_table(&header, &program->files));
	else
		TRY(read_old_table(cursor, false, &program->directories)
			    ?: read_old_table(cursor, true, &program->files));
	if (cursor_failed(cursor))
		return cursor_error(cursor, "its line program's header");
	program->opcodes = cursor_rest(&whole);
	return NULL;
}

struct symfold_error *line_program_open(struct line_program *program,
					const struct debug_sections *sections, uint64_t offset,
					struct bytes compile_directory,
					struct index_builder *builder)
{
	program->builder = builder;
	program->image_base = sections->image_base;
	program->is_detailed = index_builder_is_detailed(builder);
	program->compile_directory = compile_directory;
	struct cursor section = cursor_over(sections->of[DEBUG_LINE]);
	cursor_seek(&section, offset);
	return read_header(program, sections, &section);
}

struct symfold_error *line_programs_find_source_text(const struct debug_sections *sections,
						     bool *found)
{
	struct cursor section = cursor_over(sections->of[DEBUG_LINE]);
	while (!*found && cursor_left(&section)) {
		// A linker may pad the programs with zeros.
		struct bytes length = bytes_head(cursor_rest(&section), sizeof(uint32_t));
		if (bytes_equal(length, bytes_of("\0\0\0\0", length.size))) {
			cursor_skip(&section, length.size);
			continue;
		}
		SCOPED_VALUE(line_program_deinit) struct line_program program = {0};
		TRY(read_header(&program, sections, &section));
		VECTOR_FOR_EACH(file, &program.files)
			*found |= file->text.size > 0;
	}
	return NULL;
}

// A part that is absolute, on Unix or on Windows, replaces what came before.
static void join_path(struct buffer *path, struct bytes part)
{
	part = bytes_head(part, LIMIT_SOURCE_PATH_BYTES);
	if (bytes_starts_with(part, "/") ||
	    (part.size > 2 && isalpha(part.data[0]) && part.data[1] == ':'))
		buffer_clear(path);
	if (part.size && buffer_size(path) && !bytes_ends_with(buffer_bytes(path), "/"))
		buffer_append_char(path, '/');
	buffer_append(path, part);
}

struct symfold_error *line_program_file(struct line_program *program, uint64_t number,
					uint32_t *out)
{
	*out = 0;
	if (number >= program->files.count || !program->files.items[number].name.size)
		return NULL;
	struct line_file *file = &program->files.items[number];
	if (file->path == NO_ID) {
		struct buffer *path = &program->path;
		buffer_clear(path);
		join_path(path, program->compile_directory);
		// In DWARF 5 the first directory repeats the unit's, which may be relative. The
		// tools that a detailed index stands in for then give it twice.
		if (file->directory < program->directories.count) {
			struct bytes directory = program->directories.items[file->directory].name;
			if (program->is_detailed ||
			    !bytes_equal(directory, program->compile_directory))
				join_path(path, directory);
		}
		join_path(path, file->name);
		TRY(buffer_check(path));
		TRY(index_builder_string(program->builder, buffer_bytes(path), &file->path));
		struct source_record record = {
			.path = buffer_bytes(path),
			.checksum_kind = file->md5.size ? CHECKSUM_MD5 : CHECKSUM_NONE,
			.checksum = file->md5,
			.text = file->text,
			.build_directory = program->compile_directory,
		};
		TRY(index_builder_add_source(program->builder, &record));
	}
	*out = file->path;
	return NULL;
}

struct row {
	uint64_t address, file;
	uint32_t line;
	uint32_t column, discriminator; // only a detailed index takes these
};

struct machine {
	struct line_program *program;
	struct row now;
	struct row open; // where the current run of one file and line began
	bool is_open, is_kept;
};

static struct symfold_error *close_row(struct machine *machine)
{
	const struct row *row = &machine->open;
	if (!machine->is_open || row->address >= machine->now.address)
		return NULL;
	uint32_t file;
	TRY(line_program_file(machine->program, row->file, &file));
	if (machine->program->is_detailed)
		TRY(index_builder_add_column(machine->program->builder, row->address,
					     machine->now.address, row->column,
					     row->discriminator));
	return index_builder_add_line(machine->program->builder, row->address, machine->now.address,
				      file, row->line);
}

static inline struct symfold_error *emit_row(struct machine *machine)
{
	if (machine->is_open && machine->open.line == machine->now.line &&
	    machine->open.file == machine->now.file && !machine->program->is_detailed)
		return NULL;
	TRY(close_row(machine));
	machine->open = machine->now;
	machine->is_open = machine->is_kept;
	machine->now.discriminator = 0;
	return NULL;
}

static struct symfold_error *run_extended(struct machine *machine, struct bytes instruction,
					  const intervals *code)
{
	struct cursor cursor = cursor_over(instruction);
	uint8_t opcode = cursor_u8(&cursor);
	if (opcode == DW_LNE_end_sequence) {
		TRY(close_row(machine));
		*machine = (struct machine){machine->program, {.file = 1, .line = 1}};
	} else if (opcode == DW_LNE_set_discriminator) {
		machine->now.discriminator = cursor_uleb128(&cursor);
	} else if (opcode == DW_LNE_set_address) {
		machine->now.address = cursor_pointer(&cursor, cursor_left(&cursor)) -
				       machine->program->image_base;
		machine->is_kept =
			intervals_hold(code, machine->now.address) ||
			// The end of a sequence may be the end of its section.
			(machine->is_open && intervals_hold(code, machine->now.address - 1));
		machine->is_open &= machine->is_kept;
	}
	return NULL;
}

struct symfold_error *line_program_run(struct line_program *program, const intervals *code)
{
	struct machine machine = {program, {.file = 1, .line = 1}};
	struct row *now = &machine.now;
	const uint64_t step = program->instruction_bytes;
	const unsigned base = program->opcode_base, range = program->line_range;
	struct cursor cursor = cursor_over(program->opcodes);
	while (cursor_left(&cursor)) {
		unsigned opcode = cursor_u8(&cursor);
		if (opcode >= base) {
			now->address += (opcode - base) / range * step;
			now->line += program->line_base + (opcode - base) % range;
			TRY(emit_row(&machine));
			continue;
		}
		switch (opcode) {
		case 0:
			TRY(run_extended(&machine, cursor_bytes(&cursor, cursor_uleb128(&cursor)),
					 code));
			break;
		case DW_LNS_copy:
			TRY(emit_row(&machine));
			break;
		case DW_LNS_advance_pc:
			now->address += cursor_uleb128(&cursor) * step;
			break;
		case DW_LNS_advance_line:
			now->line += (uint32_t)cursor_sleb128(&cursor);
			break;
		case DW_LNS_set_file:
			now->file = cursor_uleb128(&cursor);
			break;
		case DW_LNS_set_column:
			now->column = cursor_uleb128(&cursor);
			break;
		case DW_LNS_const_add_pc:
			now->address += (UINT8_MAX - base) / range * step;
			break;
		case DW_LNS_fixed_advance_pc:
			now->address += cursor_le16(&cursor);
			break;
		default:
			for (unsigned left = program->operand_counts.data[opcode - 1]; left; left--)
				cursor_uleb128(&cursor);
		}
	}
	return cursor_failed(&cursor) ? cursor_error(&cursor, "its line program") : NULL;
}
