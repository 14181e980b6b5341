// The types inside a decorated name.
#include "symbols/names/msvc_decoder.h"

enum { CONST = 1, VOLATILE = 2, RESTRICT = 4, UNALIGNED = 8 };

static const char *const primitives[26] = {
	['C' - 'A'] = "signed char",  ['D' - 'A'] = "char",	      ['E' - 'A'] = "unsigned char",
	['F' - 'A'] = "short",	      ['G' - 'A'] = "unsigned short", ['H' - 'A'] = "int",
	['I' - 'A'] = "unsigned int", ['J' - 'A'] = "long",	      ['K' - 'A'] = "unsigned long",
	['M' - 'A'] = "float",	      ['N' - 'A'] = "double",	      ['O' - 'A'] = "long double",
	['X' - 'A'] = "void",
};

// After an underscore.
static const char *const later_primitives[26] = {
	['D' - 'A'] = "__int8",		['E' - 'A'] = "unsigned __int8",
	['F' - 'A'] = "__int16",	['G' - 'A'] = "unsigned __int16",
	['H' - 'A'] = "__int32",	['I' - 'A'] = "unsigned __int32",
	['J' - 'A'] = "__int64",	['K' - 'A'] = "unsigned __int64",
	['L' - 'A'] = "__int128",	['M' - 'A'] = "unsigned __int128",
	['N' - 'A'] = "bool",		['P' - 'A'] = "auto",
	['Q' - 'A'] = "char8_t",	['S' - 'A'] = "char16_t",
	['T' - 'A'] = "decltype(auto)", ['U' - 'A'] = "char32_t",
	['W' - 'A'] = "wchar_t",
};

static const char *const conventions[26] = {
	"__cdecl",	    "__cdecl",	 "__pascal",  "__pascal",   "__thiscall",
	"__thiscall",	    "__stdcall", "__stdcall", "__fastcall", "__fastcall",
	[12] = "__clrcall", "__clrcall", "__eabi",    "__eabi",	    "__vectorcall",
};

static const char *by_letter(struct msvc_decoder *decoder, const char *const table[26])
{
	unsigned letter = cursor_u8(&decoder->cursor) - (unsigned)'A';
	return letter < 26 && table[letter] ? table[letter] : msvc_fail(decoder);
}

const char *msvc_convention(struct msvc_decoder *decoder)
{
	return by_letter(decoder, conventions);
}

static struct msvc_type plain(const char *text)
{
	return (struct msvc_type){.left = text, .right = ""};
}

// Each word follows a space.
static const char *qualifier_words(unsigned qualifiers)
{
	static const char *const words[] = {
		"",
		" const",
		" volatile",
		" const volatile",
		" __restrict",
		" const __restrict",
		" volatile __restrict",
		" const volatile __restrict",
	};
	return words[qualifiers & (CONST | VOLATILE | RESTRICT)];
}

static const char *qualified_left(struct msvc_decoder *decoder, struct msvc_type type)
{
	const char *words = qualifier_words(type.qualifiers);
	if (!*words || type.shape == MSVC_FUNCTION)
		return type.left;
	return msvc_join(decoder, type.left, words + (type.shape == MSVC_POINTER));
}

static const char *space_after(const char *text, const char *joining)
{
	return *text && !strchr(joining, text[strlen(text) - 1]) ? " " : "";
}

const char *msvc_declaration(struct msvc_decoder *decoder, struct msvc_type type, const char *name)
{
	const char *left = qualified_left(decoder, type);
	if (type.shape == MSVC_FUNCTION)
		left = msvc_join(decoder, left, type.convention);
	if (!*name && !*type.right)
		return left;
	return msvc_join(decoder, left, *name ? space_after(left, "*& ") : "", name, type.right);
}

static unsigned pointer_modifiers(struct msvc_decoder *decoder)
{
	msvc_accept(decoder, "E"); // __ptr64
	unsigned qualifiers = msvc_accept(decoder, "I") ? RESTRICT : 0;
	return qualifiers | (msvc_accept(decoder, "F") ? UNALIGNED : 0);
}

// A to D; or Q to T and a class, which makes a pointer one to a member.
static unsigned qualifier_letter(struct msvc_decoder *decoder, const char **class_out)
{
	uint8_t letter = cursor_u8(&decoder->cursor);
	if (class_out && letter >= 'Q' && letter <= 'T') {
		*class_out = msvc_type_name(decoder);
		return letter - 'Q';
	}
	if (letter < 'A' || letter > 'D')
		msvc_fail(decoder);
	return (letter - 'A') & (CONST | VOLATILE);
}

static struct msvc_type type_with(struct msvc_decoder *decoder, unsigned qualifiers)
{
	struct msvc_type type = msvc_type(decoder);
	type.qualifiers |= qualifiers;
	return type;
}

// A type after a letter for its qualifiers.
static struct msvc_type qualified_type(struct msvc_decoder *decoder)
{
	return type_with(decoder, qualifier_letter(decoder, NULL));
}

struct msvc_type msvc_variable_type(struct msvc_decoder *decoder)
{
	struct msvc_type type = msvc_type(decoder);
	const char *class;
	pointer_modifiers(decoder);
	unsigned qualifiers = qualifier_letter(decoder, &class);
	// For a pointer these only repeat those of its target.
	if (type.shape != MSVC_POINTER)
		type.qualifiers |= qualifiers;
	return type;
}

static const char *parameter(struct msvc_decoder *decoder)
{
	struct msvc_back_references *seen = &decoder->seen;
	unsigned digit = (unsigned)(msvc_peek(decoder) - '0');
	if (digit < MSVC_BACK_REFERENCES) {
		cursor_skip(&decoder->cursor, 1);
		return digit < seen->type_count ? seen->types[digit] : msvc_fail(decoder);
	}
	size_t start = decoder->cursor.offset;
	const char *text = msvc_declaration(decoder, msvc_type(decoder), "");
	if (decoder->cursor.offset - start > 1 && seen->type_count < MSVC_BACK_REFERENCES)
		seen->types[seen->type_count++] = text;
	return text;
}

static const char *parameter_list(struct msvc_decoder *decoder)
{
	if (msvc_accept(decoder, "X"))
		return "void";
	const char *list = "";
	for (bool variadic = false; !variadic && !msvc_list_ends(decoder);) {
		variadic = msvc_accept(decoder, "Z");
		const char *next = variadic ? "..." : parameter(decoder);
		list = *list ? msvc_join(decoder, list, ", ", next) : next;
	}
	return list;
}

struct msvc_type msvc_function_type(struct msvc_decoder *decoder, bool has_this)
{
	unsigned qualifiers = 0;
	const char *reference = "";
	if (has_this) {
		qualifiers = pointer_modifiers(decoder);
		reference = msvc_accept(decoder, "G")	? " &"
			    : msvc_accept(decoder, "H") ? " &&"
							: "";
		qualifiers |= qualifier_letter(decoder, NULL);
	}
	struct msvc_type type = {.shape = MSVC_FUNCTION, .left = "", .result = ""};
	type.convention = msvc_convention(decoder);

	struct msvc_type result = plain("");
	if (!msvc_accept(decoder, "@")) {
		result = msvc_accept(decoder, "?") ? qualified_type(decoder) : msvc_type(decoder);
		type.left = msvc_join(decoder, qualified_left(decoder, result), " ");
		type.result = msvc_declaration(decoder, result, "");
	}
	const char *list = parameter_list(decoder);
	bool never_throws = msvc_accept(decoder, "_E");
	if (!never_throws && !msvc_accept(decoder, "Z"))
		msvc_fail(decoder);
	type.parameters = msvc_join(decoder, "(", list, ")", qualifier_words(qualifiers),
				    qualifiers & UNALIGNED ? " __unaligned" : "",
				    never_throws ? " noexcept" : "", reference);
	type.right = msvc_join(decoder, type.parameters, result.right);
	return type;
}

static struct msvc_type pointer(struct msvc_decoder *decoder, const char *sign, unsigned qualifiers)
{
	const char *class = "";
	struct msvc_type target;
	if (msvc_accept(decoder, "6")) {
		target = msvc_function_type(decoder, false);
	} else if (msvc_accept(decoder, "8")) {
		class = msvc_type_name(decoder);
		target = msvc_function_type(decoder, true);
	} else {
		qualifiers |= pointer_modifiers(decoder);
		target = type_with(decoder, qualifier_letter(decoder, &class));
	}

	const char *left = qualified_left(decoder, target);
	const char *open = "";
	if (target.shape == MSVC_FUNCTION)
		open = msvc_join(decoder, "(", target.convention, " ");
	else if (target.shape == MSVC_ARRAY)
		open = "(";
	return (struct msvc_type){
		.shape = MSVC_POINTER,
		.qualifiers = qualifiers,
		.left = msvc_join(decoder, left, space_after(left, *class ? "*& " : "*& _"),
				  qualifiers & UNALIGNED ? "__unaligned " : "", open, class,
				  *class ? "::" : "", sign),
		.right = *open ? msvc_join(decoder, ")", target.right) : target.right,
	};
}

static struct msvc_type array(struct msvc_decoder *decoder)
{
	const char *bounds = "";
	for (int64_t rank = msvc_number(decoder); rank > 0 && !decoder->cursor.failed; rank--) {
		const char *bound = msvc_number_text(decoder);
		bounds = msvc_join(decoder, bounds, "[", strcmp(bound, "0") ? bound : "", "]");
	}
	struct msvc_type element = msvc_type(decoder);
	return (struct msvc_type){
		.shape = MSVC_ARRAY,
		.left = qualified_left(decoder, element),
		.right = msvc_join(decoder, bounds, element.right),
	};
}

static struct msvc_type any_type(struct msvc_decoder *decoder)
{
	static const struct {
		const char *code, *keyword;
	} tags[] = {{"V", "class "}, {"U", "struct "}, {"T", "union "}, {"W4", "enum "}, {"?", ""}};
	static const struct {
		const char *code, *sign;
		unsigned qualifiers;
	} pointers[] = {
		{"P", "*"},	      {"Q", "*", CONST},
		{"R", "*", VOLATILE}, {"S", "*", CONST | VOLATILE},
		{"A", "&"},	      {"B", "&", VOLATILE},
		{"$$Q", "&&"},	      {"$$R", "&&", VOLATILE},
	};

	for (size_t i = 0; i < ARRAY_LENGTH(tags); i++) {
		if (msvc_accept(decoder, tags[i].code))
			return plain(msvc_join(decoder, tags[i].keyword, msvc_type_name(decoder)));
	}
	for (size_t i = 0; i < ARRAY_LENGTH(pointers); i++) {
		if (msvc_accept(decoder, pointers[i].code))
			return pointer(decoder, pointers[i].sign, pointers[i].qualifiers);
	}
	if (msvc_accept(decoder, "Y"))
		return array(decoder);
	if (msvc_accept(decoder, "$$C"))
		return qualified_type(decoder);
	if (msvc_accept(decoder, "$$A6"))
		return msvc_function_type(decoder, false);
	if (msvc_accept(decoder, "$$A8@@"))
		return msvc_function_type(decoder, true);
	if (msvc_accept(decoder, "$$T"))
		return plain("std::nullptr_t");
	return plain(by_letter(decoder, msvc_accept(decoder, "_") ? later_primitives : primitives));
}

struct msvc_type msvc_type(struct msvc_decoder *decoder)
{
	msvc_descend(decoder);
	struct msvc_type type = any_type(decoder);
	decoder->depth--;
	return type;
}
