// The state that the two halves of the MSVC name decoder share: names and types
// nest inside each other. Text is spelt as llvm-undname spells it.
#ifndef SYMFOLD_SYMBOLS_NAMES_MSVC_DECODER_H
#define SYMFOLD_SYMBOLS_NAMES_MSVC_DECODER_H

#include "base/arena.h"
#include "base/cursor.h"

enum { MSVC_BACK_REFERENCES = 10, MSVC_MOST_DEPTH = 200 };

// What the digits 0 to 9 stand for. Each template argument list starts afresh.
struct msvc_back_references {
	const char *names[MSVC_BACK_REFERENCES];
	const char *types[MSVC_BACK_REFERENCES];
	unsigned name_count, type_count;
};

// Any failure fails the cursor, after which all text is empty and all loops end.
struct msvc_decoder {
	struct cursor cursor;
	struct arena arena;
	// Back references can double the text at each step, so it is rationed.
	size_t bytes_left;
	unsigned depth;
	struct msvc_back_references seen;
};

enum msvc_shape { MSVC_PLAIN, MSVC_POINTER, MSVC_ARRAY, MSVC_FUNCTION };

// A declarator goes between `left` and `right`.
struct msvc_type {
	enum msvc_shape shape;
	unsigned qualifiers;
	const char *left, *right;
	// MSVC_FUNCTION. `right` starts with the parameters.
	const char *convention, *parameters, *result;
};

static inline const char *msvc_fail(struct msvc_decoder *decoder)
{
	cursor_fail(&decoder->cursor);
	return "";
}

// 0 at the end.
static inline char msvc_peek(const struct msvc_decoder *decoder)
{
	struct bytes rest = cursor_rest(&decoder->cursor);
	return rest.size ? (char)rest.data[0] : '\0';
}

static inline bool msvc_accept(struct msvc_decoder *decoder, const char *prefix)
{
	if (!bytes_starts_with(cursor_rest(&decoder->cursor), prefix))
		return false;
	cursor_skip(&decoder->cursor, strlen(prefix));
	return true;
}

// Consumes the `@` that ends a list.
static inline bool msvc_list_ends(struct msvc_decoder *decoder)
{
	return cursor_failed(&decoder->cursor) || msvc_accept(decoder, "@");
}

// Pair with `decoder->depth--`.
static inline void msvc_descend(struct msvc_decoder *decoder)
{
	if (++decoder->depth > MSVC_MOST_DEPTH)
		msvc_fail(decoder);
}

// msvc_demangle.c
const char *msvc_join_parts(struct msvc_decoder *decoder, const char *const *parts);
#define msvc_join(decoder, ...) msvc_join_parts(decoder, (const char *const[]){__VA_ARGS__, NULL})
int64_t msvc_number(struct msvc_decoder *decoder);
const char *msvc_number_text(struct msvc_decoder *decoder);
const char *msvc_type_name(struct msvc_decoder *decoder);

// msvc_type.c
struct msvc_type msvc_type(struct msvc_decoder *decoder);
struct msvc_type msvc_function_type(struct msvc_decoder *decoder, bool has_this);
struct msvc_type msvc_variable_type(struct msvc_decoder *decoder);
const char *msvc_convention(struct msvc_decoder *decoder);
// `name` may be empty.
const char *msvc_declaration(struct msvc_decoder *decoder, struct msvc_type type, const char *name);

#endif
