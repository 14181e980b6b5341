#include "read/text/xperf_columns.h"

#include "base/text.h"

// Headings are compared without their spaces, whatever their case.
static const struct {
	const char *heading;
	enum xperf_role role;
} headings[] = {
	{"ProcessName(PID)", XPERF_PROCESS},
	{"NewProcessName(PID)", XPERF_PROCESS},
	{"ThreadID", XPERF_TID},
	{"NewTID", XPERF_TID},
	{"OldProcessName(PID)", XPERF_OLD_PROCESS},
	{"OldTID", XPERF_OLD_TID},
	{"RdyTID", XPERF_WOKEN_TID},
	{"InDPC", XPERF_IN_DPC},
	{"CPU", XPERF_CPU},
	{"PrgrmCtr", XPERF_ADDRESS},
	{"Address", XPERF_ADDRESS},
	{"Image!Function", XPERF_FRAME},
	{"No.", XPERF_FRAME_NUMBER},
	{"Count", XPERF_COUNT},
	{"OldState", XPERF_OLD_STATE},
	{"WaitReason", XPERF_WAIT_REASON},
	{"ParentPID", XPERF_PARENT_PID},
	{"CommandLine", XPERF_COMMAND_LINE},
	{"ThreadName", XPERF_THREAD_NAME},
	{"BaseAddr", XPERF_BASE},
	{"EndAddr", XPERF_END},
	{"FileName", XPERF_FILE_NAME},
	{"Flags", XPERF_FLAGS},
	{"Source", XPERF_SOURCE},
	{"NewInterval", XPERF_NEW_INTERVAL},
};

enum { MOST_HEADING_BYTES = 64 };

static void classify(struct xperf_layout *layout, size_t index, struct xperf_column *column)
{
	char key[MOST_HEADING_BYTES] = "";
	for (size_t i = 0, length = 0; i < column->name.size && length + 1 < sizeof(key); i++) {
		if (column->name.data[i] != ' ')
			key[length++] = (char)column->name.data[i];
	}
	for (size_t i = 0; i < ARRAY_LENGTH(headings); i++) {
		if (!strcasecmp(key, headings[i].heading) && !layout->column_of[headings[i].role])
			layout->column_of[headings[i].role] = (uint8_t)index;
	}
	if (strcasestr(key, "(PID)"))
		column->content = XPERF_PROCESS_NAME;
	else if (strcasestr(key, "!Function"))
		column->content = XPERF_FUNCTION;
	else if (strcasestr(key, "FileName") || !strcasecmp(key, "CommandLine") ||
		 !strcasecmp(key, "ThreadName"))
		column->content = XPERF_FREE_TEXT;
	if (column->content >= XPERF_FUNCTION)
		layout->last_loose = index;
}

static size_t count_commas(struct bytes text)
{
	size_t count = 0;
	for (size_t i = 0; i < text.size; i++)
		count += text.data[i] == ',';
	return count;
}

struct symfold_error *xperf_layout_parse(struct arena *arena, struct bytes line,
					 struct xperf_layout *out)
{
	const char *copy;
	TRY(arena_copy(arena, line, &copy));
	size_t count = MIN_OF(count_commas(line) + 1, XPERF_MOST_COLUMNS);
	struct xperf_column *columns = arena_allocate(arena, count * sizeof(*columns));
	if (!columns)
		return error_no_memory();
	*out = (struct xperf_layout){columns, count};
	struct bytes rest = bytes_of(copy, line.size);
	for (size_t i = 0; i < count; i++) {
		columns[i] = (struct xperf_column){text_trim(text_split(&rest, ','))};
		if (i > XPERF_TIME_COLUMN)
			classify(out, i, &columns[i]);
	}
	out->last_loose = out->last_loose ?: count - 1;
	// Only the place of VirtualAlloc's flags is known for sure, and not their heading.
	if (!out->column_of[XPERF_FLAGS] && out->column_of[XPERF_END])
		out->column_of[XPERF_FLAGS] = out->column_of[XPERF_END] + 1;
	return NULL;
}

uint32_t xperf_process(struct bytes field, struct bytes *name_out)
{
	*name_out = BYTES_LITERAL("");
	if (!bytes_ends_with(field, ")"))
		return NO_ID;
	const uint8_t *open = memrchr(field.data, '(', field.size);
	size_t name_size = open ? (size_t)(open - field.data) : 0;
	struct bytes digits =
		text_trim(bytes_skip(bytes_head(field, field.size - 1), name_size + 1));
	uint64_t pid;
	if (!open || !text_parse_decimal(digits, &pid) || pid >= NO_ID)
		return NO_ID;
	*name_out = text_trim(bytes_head(field, name_size));
	return (uint32_t)pid;
}

// Whether a piece between commas begins with `image!`, and is not part of a C++ name.
static bool starts_frame(struct bytes piece)
{
	piece = text_trim(piece);
	struct bytes image = bytes_head(piece, bytes_find(piece, '!'));
	for (size_t i = 0; i < image.size; i++) {
		if (strchr("<>:*&", image.data[i]))
			return false;
	}
	return image.size && image.size < piece.size && !bytes_ends_with(image, "operator");
}

bool xperf_frame_split(struct xperf_frame *frame, struct xperf_frame *next_out)
{
	struct bytes rest = frame->text;
	for (text_split(&rest, ','); rest.size; text_split(&rest, ',')) {
		struct bytes after = rest, address = text_trim(text_split(&after, ','));
		uint64_t number;
		if (text_parse_decimal(address, &number))
			address = text_trim(text_split(&after, ','));
		struct bytes text = text_trim(after);
		if (bytes_starts_with(address, "0x") &&
		    text_parse_hex(address, &next_out->address) &&
		    starts_frame(text_split(&after, ','))) {
			next_out->text = text;
			frame->text = text_trim(
				bytes_head(frame->text, frame->text.size - rest.size - 1));
			return true;
		}
	}
	return false;
}

// Whether the comma between `piece` and `rest` belongs to a field that starts with `first`.
static bool runs_on(const struct xperf_column *column, struct bytes first, struct bytes piece,
		    struct bytes rest)
{
	switch (column->content) {
	case XPERF_PROCESS_NAME:
		return !bytes_ends_with(text_trim(piece), ")");
	case XPERF_FUNCTION:
		return !starts_frame(text_split(&rest, ','));
	default:
		return bytes_starts_with(first, "\"") && !bytes_ends_with(text_trim(piece), "\"");
	}
}

void xperf_row_split(const struct xperf_layout *layout, struct bytes line, struct xperf_row *out)
{
	size_t pieces = count_commas(line) + 1;
	out->layout = layout;
	out->field_count = MIN_OF(pieces, layout->column_count);
	size_t spare = pieces - out->field_count;
	for (size_t i = 0; i < out->field_count; i++) {
		struct bytes whole = line, piece = text_split(&line, ','), first = text_trim(piece);
		size_t size = piece.size;
		for (; spare && (i == layout->last_loose ||
				 runs_on(&layout->columns[i], first, piece, line));
		     spare--) {
			piece = text_split(&line, ',');
			size += 1 + piece.size;
		}
		out->fields[i] = text_trim(bytes_head(whole, size));
	}
}

uint32_t xperf_id(const struct xperf_row *row, enum xperf_role role)
{
	uint64_t value;
	return text_parse_decimal(xperf_field(row, role), &value) && value < NO_ID ? (uint32_t)value
										   : NO_ID;
}

struct bytes xperf_unquote(struct bytes field)
{
	bool quoted = field.size >= 2 && field.data[0] == '"' && field.data[field.size - 1] == '"';
	return quoted ? bytes_of(field.data + 1, field.size - 2) : field;
}
