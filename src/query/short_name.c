#include "query/short_name.h"

#include <ctype.h>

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

// Other brackets hold the name itself, as in Rust's `<T as Drop>::drop`, C#'s
// `Program.<Main>b__0` and an entry group's `OTHER <<libc!malloc>>`.
bool short_name_opens_arguments(struct bytes name, size_t index)
{
	uint8_t last = index ? name.data[index - 1] : ' ';
	if (last == ':')
		return !bytes_starts_with(bytes_skip(name, index), "<impl ");
	return isalnum(last) || last == '_' || last == ')' || last == ']' ||
	       bytes_ends_with(bytes_head(name, index), "< ");
}

// False if the brackets do not balance.
static bool append_levels(struct buffer *out, struct bytes name, unsigned levels)
{
	uint64_t are_arguments = 0; // a bit for each open bracket
	unsigned depth = 0;
	for (size_t i = 0; i < name.size; i++) {
		int step = nesting_step(name, i);
		if ((step < 0 && !depth) || (step > 0 && depth == 64))
			return false;
		depth += step;
		if (step < 0)
			are_arguments >>= 1;
		bool shown = (unsigned)__builtin_popcountll(are_arguments) <= levels;
		if (shown)
			buffer_append_char(out, (char)name.data[i]);
		if (step > 0)
			are_arguments = are_arguments << 1 | short_name_opens_arguments(name, i);
		if (shown && (unsigned)__builtin_popcountll(are_arguments) > levels)
			buffer_append_string(out, ELLIPSIS);
	}
	return !depth;
}

void short_name_append(struct buffer *out, struct bytes name)
{
	size_t start = buffer_size(out);
	for (unsigned levels = MOST_LEVELS; name.size > LONGEST_NAME; levels--) {
		bool balanced = append_levels(out, name, levels);
		if (balanced && (!levels || buffer_size(out) - start <= LONGEST_NAME))
			return;
		buffer_truncate(out, start);
		if (!balanced)
			break;
	}
	buffer_append(out, name);
}

bool short_name_append_within(struct buffer *out, struct bytes name, size_t width)
{
	size_t start = buffer_size(out);
	if (display_width(name) <= width) {
		buffer_append(out, name);
		return true;
	}
	for (unsigned levels = MOST_LEVELS + 1; levels--;) {
		if (append_levels(out, name, levels) &&
		    display_width(bytes_skip(buffer_bytes(out), start)) <= width)
			return true;
		buffer_truncate(out, start);
	}
	return false;
}

void short_name_append_shortest(struct buffer *out, struct bytes name)
{
	size_t start = buffer_size(out);
	if (!append_levels(out, name, 0)) {
		buffer_truncate(out, start);
		buffer_append(out, name);
	}
}

struct bytes short_name_last_part(struct bytes name)
{
	size_t start = 0, depth = 0;
	for (size_t i = 0; i + 1 < name.size; i++) {
		uint8_t character = name.data[i], next = name.data[i + 1];
		depth += character == '<' || character == '(' || character == '[';
		bool is_arrow = character == '>' && i && name.data[i - 1] == '-';
		depth -= depth && !is_arrow &&
			 (character == '>' || character == ')' || character == ']');
		// The dots of `libc.so.6` and `f.isra.0` separate nothing. Go has `http.(*conn)`.
		bool separates =
			character == '.'
				? isupper(next) || bytes_starts_with(bytes_skip(name, i), ".(*")
			: character == ':' ? i && name.data[i - 1] == ':' && next != '<'
					   : character == '!' && (isalpha(next) || next == '_');
		if (separates && !depth)
			start = i + 1;
	}
	return bytes_skip(name, start);
}
