#include "symbols/names/llvm_spelling.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"

// Takes the `#2}` that ends a lambda or an unnamed type, and gives its size. libiberty counts
// them from 1, and LLVM goes from no number to 0.
static size_t parse_ordinal(struct bytes rest, uint64_t *out)
{
	enum { MOST_BYTES = 12 };
	size_t end = bytes_find(bytes_head(rest, MOST_BYTES), '}');
	return bytes_starts_with(rest, "#") && end < MIN_OF(rest.size, MOST_BYTES) &&
			       text_parse_decimal(bytes_skip(bytes_head(rest, end), 1), out)
		       ? end + 1
		       : 0;
}

static void append_numbered(struct buffer *out, const char *word, uint64_t ordinal)
{
	if (ordinal > 1)
		buffer_printf(out, "'%s%" PRIu64 "'", word, ordinal - 2);
	else
		buffer_printf(out, "'%s'", word);
}

// The number of the lambda that `rest` begins with, which follows its parameters.
static uint64_t ordinal_of_lambda(struct bytes rest)
{
	enum { MOST_BYTES = 8192 };
	uint64_t ordinal = 0;
	size_t depth = 0;
	for (size_t i = 0; i < MIN_OF(rest.size, MOST_BYTES); i++) {
		depth += (rest.data[i] == '{') - (rest.data[i] == '}');
		if (!depth || (depth == 1 && parse_ordinal(bytes_skip(rest, i), &ordinal)))
			break;
	}
	return ordinal;
}

// Appends the spelling of what `rest` begins with, and gives the size of that.
static size_t append_piece(struct buffer *out, struct bytes rest)
{
	static const struct {
		const char *libiberty, *llvm;
	} words[] = {
		{"decltype(nullptr)", "std::nullptr_t"},
		{"(auto&&)...", "auto&&..."},
		{"operator<< <", "operator<<<"},
		{"operator< <", "operator<<"},
		{"operator>>", "operator>>"},
		{"operator->", "operator->"},
		{"operator<=>", "operator<=>"},
	};
	uint64_t ordinal;
	size_t size;
	switch (rest.data[0]) {
	case '{':
		size = strlen("{unnamed type");
		if (bytes_starts_with(rest, "{unnamed type#") &&
		    parse_ordinal(bytes_skip(rest, size), &ordinal)) {
			append_numbered(out, "unnamed", ordinal);
			return size;
		}
		if (!bytes_starts_with(rest, "{lambda("))
			break;
		append_numbered(out, "lambda", ordinal_of_lambda(rest));
		return strlen("{lambda");
	case '#':
		if ((size = parse_ordinal(rest, &ordinal)))
			return size;
		break;
	case ':':
		// A generic lambda's parameter, such as `auto:1`.
		if (!bytes_ends_with(buffer_bytes(out), "auto"))
			break;
		for (size = 1; size < rest.size && isdigit(rest.data[size]); size++)
			;
		if (size > 1)
			return size;
		break;
	case '>':
		// libiberty leaves this blank out after an empty pack.
		if (!bytes_starts_with(rest, ">>"))
			break;
		buffer_append_string(out, "> ");
		return 1;
	case '(':
	case 'd':
	case 'o':
		for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
			if (bytes_starts_with(rest, words[i].libiberty)) {
				buffer_append_string(out, words[i].llvm);
				return strlen(words[i].libiberty);
			}
		}
		break;
	default:
		break;
	}
	buffer_append_char(out, (char)rest.data[0]);
	return 1;
}

// In an expression such as `std::is_array<T>::value`, gcc starts the scope with `St`. The ABI's
// grammar has no place for that, and LLVM keeps to the grammar.
bool llvm_leaves_mangled(const char *mangled)
{
	for (const char *scope = mangled; (scope = strstr(scope, "sr")); scope++) {
		const char *name = scope + strlen("sr") + (scope[2] == 'N');
		if (name[0] == 'S' && name[1] == 't' && isdigit((unsigned char)name[2]))
			return true;
	}
	return false;
}

void llvm_spelling_append(struct buffer *out, struct bytes name)
{
	while (name.size)
		name = bytes_skip(name, append_piece(out, name));
}
