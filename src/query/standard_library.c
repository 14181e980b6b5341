#include "query/standard_library.h"

#include <ctype.h>

#include "base/text.h"

// Each list has a blank after every word.

// C++ programs have namespaces called `core` too, so Rust's is known by its modules.
static const char rust_core_modules[] =
	"alloc any array ascii bool borrow boxed cell char clone cmp collections convert core_arch "
	"default error f32 f64 ffi fmt future hash hint intrinsics iter marker mem net num ops "
	"option panic panicking pin ptr raw_vec rc result slice str string sync task time tuple "
	"unicode vec ";

static const char go_packages[] =
	"archive bufio bytes cmp compress container context crypto database debug embed encoding "
	"errors expvar flag fmt go hash html image index internal io iter log maps math mime net "
	"os path plugin reflect regexp runtime slices sort strconv strings sync syscall testing "
	"text time unicode unique vendor weak ";

// The runtime's assembly has a few functions outside any package.
static const char go_bare_functions[] =
	"aeshashbody cmpbody countbody gcWriteBarrier gogo indexbody indexbytebody memeqbody ";

// A program's own module cannot have one of these names without hiding the library's.
static const char python_modules[] =
	"_collections_abc _strptime _weakrefset abc argparse ast asyncio base64 bisect bz2 codecs "
	"collections concurrent configparser contextlib copy copyreg csv ctypes dataclasses "
	"datetime decimal difflib email encodings enum fnmatch fractions functools genericpath glob "
	"gzip hashlib heapq hmac html http importlib inspect ipaddress json linecache logging lzma "
	"multiprocessing ntpath os pathlib pickle pkgutil posixpath pprint queue random re runpy "
	"selectors shutil socket socketserver sqlite3 sre_compile sre_parse ssl statistics "
	"subprocess tarfile tempfile textwrap threading tokenize traceback typing unittest urllib "
	"uuid warnings weakref xml zipfile ";

static bool is_listed(struct bytes word, const char *list)
{
	for (struct bytes rest = bytes_of_string(list); rest.size;) {
		if (bytes_equal(text_split(&rest, ' '), word))
			return true;
	}
	return false;
}

static bool starts_with_listed(struct bytes text, const char *list)
{
	for (struct bytes rest = bytes_of_string(list); rest.size;) {
		struct bytes word = text_split(&rest, ' ');
		if (bytes_equal(bytes_head(text, word.size), word))
			return true;
	}
	return false;
}

// What follows the first `part` in `text`, or nothing.
static struct bytes after(struct bytes text, const char *part)
{
	const uint8_t *found = memmem(text.data, text.size, part, strlen(part));
	return bytes_skip(text, found ? (size_t)(found - text.data) + strlen(part) : text.size);
}

static struct bytes first_word(struct bytes text)
{
	size_t size = 0;
	while (size < text.size && (isalnum(text.data[size]) || text.data[size] == '_'))
		size++;
	return bytes_head(text, size);
}

// Rust's HashMap is the crate hashbrown.
static bool is_cpp_or_rust_path(struct bytes path)
{
	if (starts_with_listed(path, "core:: alloc:: "))
		return is_listed(first_word(after(path, "::")), rust_core_modules);
	return starts_with_listed(path, "std:: __gnu_cxx:: __cxxabiv1:: __gthread_ hashbrown:: "
					"compiler_builtins:: __rustc:: __rust_ __rdl_ ");
}

// `<Type as Trait>::method` is the program's if it wrote either of the two. Their arguments do not
// count, and a type without a path is a primitive or a parameter.
static bool is_rust_implementation(struct bytes name)
{
	size_t depth = 0, arguments_depth = 0;
	for (size_t i = 0; i < name.size && (depth || !i); i++) {
		struct bytes word = first_word(bytes_skip(name, i));
		uint8_t previous = i ? name.data[i - 1] : ' ';
		if (word.size) {
			bool starts_path = previous != ':' &&
					   bytes_starts_with(bytes_skip(name, i + word.size), "::");
			if (starts_path && !arguments_depth &&
			    !is_cpp_or_rust_path(bytes_skip(name, i)))
				return false;
			i += word.size - 1;
		} else if (name.data[i] == '<') {
			depth++;
			if (!arguments_depth && isalnum(previous))
				arguments_depth = depth;
		} else if (name.data[i] == '>' && previous != '-') {
			if (depth-- == arguments_depth)
				arguments_depth = 0;
			if (!depth)
				return bytes_starts_with(bytes_skip(name, i), ">::");
		}
	}
	return false;
}

// Such as `io.netty.Channel.read`, whose first word is also a package of Go.
static bool has_java_class(struct bytes rest)
{
	if (!islower(rest.data[0]))
		return false;
	for (text_split(&rest, '.'); rest.size;) {
		struct bytes part = text_split(&rest, '.');
		if (part.size && isupper(part.data[0]) && rest.size)
			return true;
	}
	return false;
}

static bool is_go(struct bytes name)
{
	struct bytes root = first_word(name), rest = bytes_skip(name, root.size);
	if (!rest.size)
		return is_listed(root, go_bare_functions);
	if (!bytes_starts_with(rest, ".") && !bytes_starts_with(rest, "/"))
		return bytes_starts_with(name, "type:.");
	// Scripts' names have their file after a blank, and Java's in perf maps have `::`.
	struct bytes plain = bytes_head(name, bytes_find(name, '['));
	struct bytes function = after(plain, ".");
	if (!function.size || bytes_find(plain, ' ') < plain.size ||
	    bytes_find(plain, ':') < plain.size || !is_listed(root, go_packages))
		return false;
	// GCC's copies of a C function have names such as `sort.part.0`.
	if (is_listed(first_word(function), "cold constprop isra localalias lto_priv llvm part "))
		return false;
	return !is_listed(root, "io net ") || rest.data[0] != '.' || !has_java_class(function);
}

static bool is_java(struct bytes name)
{
	return starts_with_listed(name, "java. javax. jdk. sun. com.sun. java/ javax/ jdk/ sun/ "
					"com/sun/ Ljava/ Ljavax/ Ljdk/ Lsun/ Lcom/sun/ ");
}

// A perf map puts the assembly first, in brackets.
static bool is_dotnet(struct bytes name)
{
	return starts_with_listed(name, "System. Internal.Runtime. Interop. Interop+ [System. ");
}

// A project may keep its own code in `lib/python`, but an installation's folder has a version.
static bool has_versioned_folder(struct bytes file, const char *folder)
{
	struct bytes rest = after(file, folder);
	return rest.size && isdigit(rest.data[0]);
}

// The file follows the function, as in `loads (json/__init__.py:346)` and `py::loads:/usr/…`.
static bool is_python(struct bytes name)
{
	struct bytes file = bytes_starts_with(name, "py::") ? after(bytes_skip(name, 4), ":")
							    : after(name, " (");
	if (bytes_starts_with(file, "<frozen "))
		return true;
	if (!memmem(file.data, file.size, ".py", 3) || after(file, "-packages").size)
		return false;
	struct bytes module = first_word(file), rest = bytes_skip(file, module.size);
	return has_versioned_folder(file, "/lib/python") ||
	       has_versioned_folder(file, "/lib64/python") ||
	       (after(file, "\\Lib\\").size && after(file, "\\Python").size) ||
	       (starts_with_listed(rest, ".py / \\ ") && is_listed(module, python_modules));
}

// A perf map puts the script after the name, as in `JS:Module.load node:internal/modules/…`.
static bool is_node(struct bytes name)
{
	return bytes_starts_with(name, "JS:") && after(name, " node:").size;
}

// The glue that the JVM and .NET generate and list beside methods. The JVM's `Interpreter` is none,
// since it may be running the program's own methods.
static bool is_runtime_stub(struct bytes name)
{
	static const char *const starts[] = {
		"StubRoutines (",      "C1 Runtime ",	       "C2 Runtime ",
		"Shared Runtime ",     "vtable stub",	       "vtable chunks",
		"itable stub",	       "I2C/C2I adapters",     "MethodHandles adapters",
		"DeoptimizationBlob",  "UncommonTrapBlob",     "SafepointBlob",
		"g1_pre_barrier_slow", "g1_post_barrier_slow", "flush_icache_stub",
	};
	for (size_t i = 0; i < ARRAY_LENGTH(starts); i++) {
		if (bytes_starts_with(name, starts[i]))
			return true;
	}
	return bytes_ends_with(name, " Runtime1 stub") ||
	       (bytes_starts_with(name, "_new_") && bytes_ends_with(name, "_Java")) ||
	       (bytes_starts_with(name, "stub ") && first_word(bytes_skip(name, 5)).size &&
		bytes_find(name, '<') < name.size);
}

// A function template's name starts with its return type, as in `void std::sort<…>(…)`.
static struct bytes without_return_type(struct bytes name)
{
	size_t start = 0, depth = 0;
	for (size_t i = 0; i < name.size; i++) {
		uint8_t character = name.data[i];
		if (!depth && (strchr("([{", character) ||
			       bytes_starts_with(bytes_skip(name, i), "operator")))
			break;
		depth += character == '<';
		depth -= depth && character == '>';
		if (!depth && character == ' ')
			start = i + 1;
	}
	// What follows the blank may be a file, and not the name.
	struct bytes rest = bytes_skip(name, start);
	return first_word(rest).size ? rest : name;
}

bool standard_library_has(struct bytes function)
{
	if (bytes_starts_with(function, "<") && is_rust_implementation(function))
		return true;
	struct bytes name = without_return_type(function);
	return is_cpp_or_rust_path(name) || is_java(name) || is_dotnet(name) || is_go(function) ||
	       is_python(function) || is_node(function) || is_runtime_stub(function);
}
