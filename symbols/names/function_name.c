#include "symbols/names/function_name.h"

#include <ctype.h>
#include <setjmp.h>

#include "base/limits.h"
#include "base/text.h"
#include "config.h"
#include "symbols/names/d_demangle.h"
#include "symbols/names/llvm_spelling.h"
#include "symbols/names/llvm_tree.h"
#include "symbols/names/msvc_demangle.h"
#include "symbols/names/ocaml_demangle.h"

#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

// libiberty works on the stack, in space that grows with the name.
enum { MOST_MANGLED_BYTES = 8192, RUST_HASH_DIGITS = 16 };

static struct bytes without_last(struct bytes text, size_t count)
{
	return bytes_head(text, text.size - count);
}

static bool drop_suffix(struct bytes *text, const char *suffix)
{
	bool present = bytes_ends_with(*text, suffix);
	if (present)
		*text = without_last(*text, strlen(suffix));
	return present;
}

static struct bytes before(struct bytes text, const char *marker)
{
	// Most names lack even the first character, and memmem() is slow to start.
	if (bytes_find(text, marker[0]) == text.size)
		return text;
	const uint8_t *found = memmem(text.data, text.size, marker, strlen(marker));
	return found ? bytes_head(text, found - text.data) : text;
}

struct demangling {
	struct buffer *out;
	size_t limit;
	jmp_buf too_long;
};

// Back references let a short name expand without bound, and libiberty has no way to stop.
static void take_piece(const char *text, size_t size, void *context)
{
	struct demangling *demangling = context;
	buffer_append(demangling->out, bytes_of(text, size));
	if (demangling->out->failed || buffer_size(demangling->out) > demangling->limit)
		longjmp(demangling->too_long, 1);
}

typedef int demangler(const char *, int, demangle_callbackref, void *);

static bool try_demangler(demangler *run, const char *mangled, int options, struct buffer *out)
{
	const size_t start = buffer_size(out);
	struct demangling demangling = {out, start + LIMIT_NAME_BYTES};
	if (!setjmp(demangling.too_long)) {
		if (run(mangled, options, take_piece, &demangling))
			return true;
	}
	buffer_truncate(out, start);
	return false;
}

bool function_name_is_mangled(struct bytes name)
{
	return bytes_starts_with(name, "_Z") || bytes_starts_with(name, "_R") ||
	       d_name_is_mangled(name);
}

bool function_name_qualifies(struct bytes name, struct bytes plain)
{
	const uint8_t *found;
	for (struct bytes rest = bytes_skip(name, 1);
	     plain.size && rest.size &&
	     (found = memmem(rest.data, rest.size, plain.data, plain.size));
	     rest = bytes_skip(rest, found + 1 - rest.data)) {
		// A leading `*` only tells the assembler to take a label as it is.
		if (ispunct(found[-1]) && !strchr("_$*", found[-1]))
			return true;
	}
	return false;
}

struct bytes function_name_region(struct bytes name)
{
	static const char *const markers[] = {"._omp_fn.", "._omp_cpyfn.", "._loopfn.",
					      ".omp_outlined"};
	struct bytes dotted = bytes_skip(name, bytes_find(name, '.'));
	for (size_t i = 0; dotted.size && i < ARRAY_LENGTH(markers); i++) {
		struct bytes region = bytes_skip(dotted, before(dotted, markers[i]).size);
		// In a legacy Rust name, two dots stand for `::`.
		if (!region.size || (region.data > dotted.data && region.data[-1] == '.'))
			continue;
		// It ends before a compiler's further suffix, such as `.cold`, or a bracket.
		size_t size = strlen(markers[i]);
		for (; size < region.size; size++) {
			struct bytes rest = bytes_skip(region, size);
			bool continues = rest.data[0] == '.'
						 ? bytes_starts_with(rest, markers[i]) ||
							   (rest.size > 1 && isdigit(rest.data[1]))
						 : isalnum(rest.data[0]) || rest.data[0] == '_';
			if (!continues)
				break;
		}
		return bytes_head(region, size);
	}
	return BYTES_LITERAL("");
}

uint32_t function_name_underscores(struct bytes name)
{
	uint32_t count = 0;
	while (count < MIN_OF(name.size, MOST_UNDERSCORES) && name.data[count] == '_')
		count++;
	return count;
}

static struct bytes without_arguments(struct bytes name);

// A compiler's suffix, such as `.cold`, is no part of the scheme.
static bool append_d_name(struct buffer *out, char *mangled, enum name_style style)
{
	char *suffix = strchr(mangled, '.');
	if (suffix)
		*suffix++ = 0;
	size_t start = buffer_size(out);
	if (!d_demangle(out, mangled))
		return false;
	if (style == NAME_SHORT)
		buffer_truncate(
			out, start + without_arguments(bytes_skip(buffer_bytes(out), start)).size);
	else if (suffix)
		buffer_printf(out, " [clone .%s]", suffix);
	return true;
}

static bool copy_mangled(struct bytes name, char out[MOST_MANGLED_BYTES])
{
	if (name.size >= MOST_MANGLED_BYTES || bytes_find(name, 0) < name.size)
		return false;
	memcpy(out, name.data, name.size);
	out[name.size] = 0;
	return true;
}

static bool append_as_binutils(struct buffer *out, struct bytes name, int options)
{
	struct bytes unversioned = before(name, "@");
	char mangled[MOST_MANGLED_BYTES];
	options |= DMGL_ANSI | DMGL_PARAMS;
	if (!copy_mangled(unversioned, mangled) ||
	    !(try_demangler(rust_demangle_callback, mangled, options, out) ||
	      try_demangler(cplus_demangle_v3_callback, mangled, options, out)))
		return false;
	buffer_append(out, bytes_skip(name, unversioned.size));
	return true;
}

static bool try_printing(struct demangle_component *tree, int options, struct buffer *out)
{
	struct demangling demangling = {out, LIMIT_NAME_BYTES};
	if (setjmp(demangling.too_long))
		return false;
	return cplus_demangle_print_callback(options, tree, take_piece, &demangling);
}

// `text` is what libiberty makes of `mangled`.
static void append_cpp_as_llvm(struct buffer *out, const char *mangled, int options,
			       const struct buffer *text)
{
	const char *arguments = strstr(buffer_string(text), ">(");
	bool may_be_local =
		arguments && (strstr(arguments, ")::") || strstr(arguments, ") const::"));
	bool may_differ = may_be_local || strstr(buffer_string(text), "auto:");
	SCOPED_VALUE(name_tree_deinit) struct name_tree tree = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer fuller = {0};
	if (may_differ && llvm_tree_parse(mangled, &tree) &&
	    try_printing(tree.root, options, &fuller))
		text = &fuller;
	llvm_spelling_append(out, buffer_bytes(text));
}

// LLVM takes a legacy Rust name for a C++ one, and puts a compiler's suffix in parentheses.
static bool append_as_llvm(struct buffer *out, struct bytes name)
{
	if (msvc_demangle(out, name, true))
		return true;
	char mangled[MOST_MANGLED_BYTES];
	if (!copy_mangled(name, mangled))
		return false;
	// Only a legacy Rust name has dots of its own, and an `E` ends it.
	const char *end = strstr(mangled, "17h");
	for (const char *later; end && (later = strstr(end + 1, "17h"));)
		end = later;
	size_t size = (size_t)(strchrnul(end ?: mangled, '.') - mangled);
	mangled[size] = 0;
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	int options = DMGL_ANSI | DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT;
	if (bytes_starts_with(name, "_R")) {
		if (!try_demangler(rust_demangle_callback, mangled, options, out))
			return false;
	} else if (!llvm_leaves_mangled(mangled) &&
		   try_demangler(cplus_demangle_v3_callback, mangled, options, &text)) {
		append_cpp_as_llvm(out, mangled, options, &text);
	} else {
		return false;
	}
	if (size < name.size)
		buffer_printf(out, " (%.*s)", BYTES_FORMAT(bytes_skip(name, size)));
	return true;
}

static bool append_as_tool(struct buffer *out, struct bytes name, enum name_style style)
{
	if (style == NAME_AS_LLVM)
		return append_as_llvm(out, name);
	return append_as_binutils(out, name, style == NAME_AS_BINUTILS ? 0 : DMGL_NO_RECURSE_LIMIT);
}

static bool append_demangled(struct buffer *out, struct bytes name, enum name_style style)
{
	// Mach-O adds an underscore, and ThinLTO a suffix that is no part of the scheme.
	if (bytes_starts_with(name, "__Z"))
		name = bytes_skip(name, 1);
	if (!function_name_is_mangled(name))
		return false;
	name = before(name, ".llvm.");
	char mangled[MOST_MANGLED_BYTES];
	if (!copy_mangled(name, mangled))
		return false;
	if (d_name_is_mangled(name))
		return append_d_name(out, mangled, style);

	// Rust goes first, since its legacy names are valid C++ ones too. The C++ recursion
	// limit is lifted because it refuses every name over 1024 bytes.
	bool whole = style == NAME_SIGNATURE;
	// A legacy name ends in a hash, and looking for that first saves parsing each C++ name
	// twice.
	bool may_be_rust = mangled[1] == 'R' || strstr(mangled, "17h");
	return (may_be_rust &&
		try_demangler(rust_demangle_callback, mangled, whole ? DMGL_VERBOSE : 0, out)) ||
	       try_demangler(cplus_demangle_v3_callback, mangled,
			     DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (whole ? DMGL_PARAMS : 0), out);
}

static struct bytes without_rust_hash(struct bytes name)
{
	if (name.size <= RUST_HASH_DIGITS)
		return name;
	struct bytes path = without_last(name, RUST_HASH_DIGITS);
	uint64_t hash;
	return drop_suffix(&path, "::h") && text_parse_hex(bytes_skip(name, path.size + 3), &hash)
		       ? path
		       : name;
}

// The character that `$CODE$` stands for in a legacy Rust name, or 0.
static char rust_escape(struct bytes code)
{
	static const struct {
		const char *code;
		char character;
	} escapes[] = {{"SP", '@'}, {"BP", '*'}, {"RF", '&'}, {"LT", '<'},
		       {"GT", '>'}, {"LP", '('}, {"RP", ')'}, {"C", ','}};
	for (size_t i = 0; i < ARRAY_LENGTH(escapes); i++) {
		if (bytes_is(code, escapes[i].code))
			return escapes[i].character;
	}
	uint64_t value;
	bool printable = bytes_starts_with(code, "u") &&
			 text_parse_hex(bytes_skip(code, 1), &value) && value >= ' ' &&
			 value <= '~';
	return printable ? (char)value : 0;
}

// For Rust names that went through a C++ demangler, which leaves their escapes.
static void append_rust_unescaped(struct buffer *out, struct bytes name)
{
	for (size_t i = 0; i < name.size; i++) {
		struct bytes rest = bytes_skip(name, i);
		struct bytes code = bytes_head(bytes_skip(rest, 1), strlen("u7b$"));
		size_t length = bytes_find(code, '$');
		char escaped = rest.data[0] == '$' && length < code.size
				       ? rust_escape(bytes_head(code, length))
				       : 0;
		if (escaped) {
			buffer_append_char(out, escaped);
			i += length + 1;
		} else if (bytes_starts_with(rest, "..")) {
			buffer_append_string(out, "::");
			i++;
		} else if (!bytes_starts_with(rest, "_$") || (i && name.data[i - 1] != ':')) {
			buffer_append_char(out, (char)rest.data[0]);
		}
	}
}

// Where the bracket opens that the last byte closes; 0 if it never does.
static size_t opening_bracket(struct bytes text, uint8_t open, uint8_t close)
{
	size_t depth = 0;
	for (size_t i = text.size; i--;) {
		depth += text.data[i] == close;
		if (text.data[i] == open && !--depth)
			return i;
	}
	return 0;
}

// Whether a parenthesis after `name` opens its arguments, and is not part of it as in
// `operator()`, `ns::(anonymous namespace)`, Go's `pkg.(*T)` or `RegExp:(a|b)`.
static bool takes_arguments(struct bytes name)
{
	if (!name.size)
		return false;
	// After a dot it is an ordinary name, as of a Java method.
	if (drop_suffix(&name, "operator"))
		return name.size && (isalnum(name.data[name.size - 1]) ||
				     bytes_ends_with(name, "_") || bytes_ends_with(name, "."));
	if (bytes_ends_with(name, ")"))
		return bytes_ends_with(name, "operator()");
	return !strchr(" .:", name.data[name.size - 1]);
}

static struct bytes without_arguments(struct bytes name)
{
	static const char *const qualifiers[] = {" ",	      "&",	  "const",
						 "volatile",  "noexcept", "__ptr64",
						 "immutable", "inout",	  "shared"};
	if (bytes_find(name, '(') == name.size || bytes_starts_with(name, "RegExp:"))
		return name;

	// After the arguments may come gcc's `[clone .cold]` or .NET's `[OptimizedTier1]`.
	struct bytes rest = name;
	for (size_t size = SIZE_MAX; rest.size < size;) {
		size = rest.size;
		if (bytes_ends_with(rest, "]"))
			rest = bytes_head(rest, opening_bracket(rest, '[', ']'));
		for (size_t i = 0; i < ARRAY_LENGTH(qualifiers); i++)
			drop_suffix(&rest, qualifiers[i]);
	}
	if (!bytes_ends_with(rest, ")"))
		return name;
	rest = bytes_head(rest, opening_bracket(rest, '(', ')'));
	return takes_arguments(rest) ? rest : name;
}

// `Ljava/lang/String;::charAt(I)C`, as JVM agents write it to perf maps.
static bool is_jvm_name(struct bytes name)
{
	size_t slash = bytes_find(name, '/');
	return bytes_starts_with(name, "L") && slash < name.size && slash < bytes_find(name, ':') &&
	       slash < bytes_find(name, ' ') && slash < bytes_find(name, '.');
}

static void append_readable(struct buffer *out, struct bytes name, enum name_style style)
{
	struct bytes unsuffixed = before(name, ".llvm.");
	struct bytes path = without_rust_hash(unsuffixed);
	if (path.size < unsuffixed.size || before(name, "$LT$").size < name.size)
		append_rust_unescaped(out, style == NAME_SHORT ? path : name);
	else if (is_jvm_name(name))
		buffer_append(out, bytes_skip(style == NAME_SHORT ? before(name, "(") : name, 1));
	else if (style == NAME_SHORT)
		buffer_append(out, without_arguments(before(name, " [clone .")));
	else
		buffer_append(out, name);
}

// Takes off what marks a linker's stub for the function, or a symbol's version, and gives the
// text that is shown for it.
static struct bytes take_linker_suffix(struct bytes *name)
{
	// mold gives its stubs symbols of its own.
	if (drop_suffix(name, "@plt") || drop_suffix(name, "$plt") || drop_suffix(name, "$pltgot"))
		return BYTES_LITERAL("@plt");
	struct bytes whole = *name;
	if (function_name_is_mangled(whole))
		*name = before(before(whole, "@"), "$thunk");
	return bytes_skip(whole, name->size);
}

void function_name_append(struct buffer *out, struct bytes stored, enum name_style style)
{
	if (style == NAME_AS_STORED || !stored.size) {
		buffer_append(out, stored);
		return;
	}
	if (style != NAME_SHORT && style != NAME_SIGNATURE) {
		if (!append_as_tool(out, stored, style))
			buffer_append(out, stored);
		return;
	}
	if (msvc_demangle(out, stored, style == NAME_SIGNATURE))
		return;
	struct bytes name = stored;
	struct bytes suffix = take_linker_suffix(&name);
	size_t start = buffer_size(out);
	if (!append_demangled(out, name, style) && !ocaml_demangle(out, name))
		append_readable(out, name, style);
	// Shortening drops a compiler's suffixes, but this one names another function.
	struct bytes region = function_name_region(name);
	if (region.size && !function_name_region(bytes_skip(buffer_bytes(out), start)).size)
		buffer_append(out, region);
	buffer_append(out, suffix);
}
