#include "write/short_name.h"

enum { LONGEST_NAME = 100, MOST_LEVELS = 4 };

// How a character changes the nesting. An operator's brackets do not.
static int nesting_step(struct bytes name, size_t index)
{
	uint8_t character = name.data[index];
	if (character != '<' && character != '>')
		return 0;
	struct bytes before = bytes_head(name, index);
	static const char *const operators[] = {"operator", "operator<", "operator<=", "-"};
	for (size_t i = 0; i < ARRAY_LENGTH(operators); i++) {
		if (bytes_ends_with(before, operators[i]))
			return 0;
	}
	if (character == '>' && bytes_ends_with(before, "operator>"))
		return 0;
	return character == '<' ? 1 : -1;
}

// False if the brackets do not balance.
static bool append_levels(struct buffer *out, struct bytes name, ptrdiff_t levels)
{
	ptrdiff_t depth = 0;
	for (size_t i = 0; i < name.size && depth >= 0; i++) {
		int step = nesting_step(name, i);
		depth += step;
		if (depth <= levels)
			buffer_append_char(out, (char)name.data[i]);
		else if (step > 0 && depth == levels + 1)
			buffer_append_string(out, "<…");
	}
	return !depth;
}

void short_name_append(struct buffer *out, struct bytes name)
{
	size_t start = buffer_size(out);
	// Rust's `<Type as Trait>::method` and PerfView's `GROUP <<entry>>` are the name itself.
	ptrdiff_t fewest = bytes_ends_with(name, ">>") && memmem(name.data, name.size, " <<", 3)
				   ? 2
				   : bytes_starts_with(name, "<");
	for (ptrdiff_t levels = MOST_LEVELS; name.size > LONGEST_NAME; levels--) {
		bool balanced = append_levels(out, name, levels);
		if (balanced && (levels == fewest || buffer_size(out) - start <= LONGEST_NAME))
			return;
		buffer_truncate(out, start);
		if (!balanced)
			break;
	}
	buffer_append(out, name);
}
