#include "symbols/source/source_path.h"

#include <ctype.h>

#include "base/text.h"
#include "cache/disk.h"

static const char *const extensions[] = {
	[SOURCE_KIND_SCRIPT] = "cjs clj cs cshtml dart erl ex fs groovy java jl js jsx kt lua mjs "
			       "php pl pm py r razor rb scala ts tsx vb",
	[SOURCE_KIND_FRAGMENT] = "def inc inl l ll lpp mll mly pxd pxi pyx re rl y ypp yy",
	[SOURCE_KIND_COMPILED] =
		"adb ads asm c c++ cc cl cp cpp cppm cr cu cuh cxx d di f f03 f08 f77 f90 f95 for "
		"go h h++ hh hip hpp hs hxx i icc ii ipp ispc ixx m ml mm nim odin pas pp rs s "
		"swift sx tcc tpp txx v vala zig",
};

static bool has_drive(struct bytes path)
{
	return path.size >= 2 && isalpha(path.data[0]) && path.data[1] == ':';
}

// Whether it begins with a drive letter or has a backslash.
static bool is_of_windows(struct bytes path)
{
	return has_drive(path) || bytes_find(path, '\\') < path.size;
}

static struct bytes next_part(struct bytes *rest)
{
	size_t size = 0;
	while (size < rest->size && rest->data[size] != '/' && rest->data[size] != '\\')
		size++;
	struct bytes part = bytes_head(*rest, size);
	*rest = bytes_skip(*rest, size + 1);
	return part;
}

void source_path_normalize(struct bytes path, struct buffer *out)
{
	bool is_absolute = bytes_starts_with(path, "/") || bytes_starts_with(path, "\\");
	if (is_absolute)
		buffer_append_char(out, '/');
	// No `..` can take away what lies before this.
	size_t floor = buffer_size(out);
	while (path.size && !out->failed) {
		struct bytes part = next_part(&path);
		bool goes_up = bytes_is(part, "..");
		if (goes_up && buffer_size(out) > floor) {
			const char *text = buffer_string(out);
			const char *slash = memrchr(text + floor, '/', buffer_size(out) - floor);
			buffer_truncate(out, slash ? (size_t)(slash - text) : floor);
		} else if (part.size && !bytes_is(part, ".") && !(goes_up && is_absolute)) {
			if (buffer_size(out) > is_absolute)
				buffer_append_char(out, '/');
			buffer_append(out, part);
			floor = goes_up ? buffer_size(out) : floor;
		}
	}
}

// Windows ignores case, and its compilers often record a path in lower case.
static void append_in_any_case(struct buffer *path, struct bytes part)
{
	SCOPED_VALUE(listing_deinit) struct listing listing = {0};
	error_destroy(disk_list(buffer_string(path), &listing));
	struct bytes spelt = part;
	VECTOR_FOR_EACH(name, &listing.names) {
		if (bytes_equal_ignoring_case(bytes_of_string(*name), part))
			spelt = bytes_of_string(*name);
		if (bytes_is(part, *name))
			break;
	}
	buffer_printf(path, "/%.*s", BYTES_FORMAT(spelt));
}

// Both are normalized. An empty `from` stands for every relative path.
static bool take_prefix(struct bytes *path, struct bytes from, bool ignores_case)
{
	if (!from.size)
		return !bytes_starts_with(*path, "/") && !has_drive(*path);
	from = bytes_without_suffix(from, "/");
	struct bytes head = bytes_head(*path, from.size);
	*path = bytes_skip(*path, from.size);
	return (ignores_case ? bytes_equal_ignoring_case(head, from) : bytes_equal(head, from)) &&
	       (!path->size || bytes_starts_with(*path, "/"));
}

bool source_path_map(const char *rule, struct bytes path, struct buffer *out, bool *is_whole_out)
{
	// The system would end a name there, and so could see `..` where this does not.
	if (bytes_find(path, '\0') < path.size)
		return false;
	SCOPED_VALUE(buffer_deinit) struct buffer from = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer normal = {0};
	struct bytes to = bytes_of_string(rule);
	source_path_normalize(text_split(&to, '='), &from);
	source_path_normalize(path, &normal);
	out->failed |= from.failed || normal.failed;
	struct bytes rest = buffer_bytes(&normal);
	bool ignores_case = is_of_windows(path);
	if (!take_prefix(&rest, buffer_bytes(&from), ignores_case))
		return false;
	*is_whole_out = !rest.size;
	buffer_append(out, rest.size ? bytes_without_suffix(to, "/") : to);
	while (rest.size) {
		struct bytes part = next_part(&rest);
		if (bytes_is(part, ".."))
			return false;
		if (part.size && ignores_case)
			append_in_any_case(out, part);
		else if (part.size)
			buffer_printf(out, "/%.*s", BYTES_FORMAT(part));
	}
	return true;
}

// Such as `vector` and Eigen's `Dense`.
static bool is_bare_header(struct bytes path)
{
	while (path.size) {
		if (bytes_is(next_part(&path), "include") && path.size)
			return true;
	}
	return false;
}

enum source_kind source_path_kind(struct bytes path)
{
	struct bytes name = text_base_name(path);
	const uint8_t *dot = name.size ? memrchr(name.data, '.', name.size) : NULL;
	if (!dot)
		return is_bare_header(path) ? SOURCE_KIND_COMPILED : SOURCE_KIND_NONE;
	struct bytes extension = bytes_skip(name, (size_t)(dot - name.data) + 1);
	for (size_t kind = 0; dot > name.data && kind < ARRAY_LENGTH(extensions); kind++) {
		for (struct bytes rest = bytes_of_string(extensions[kind]); rest.size;) {
			if (bytes_equal_ignoring_case(text_split(&rest, ' '), extension))
				return (enum source_kind)kind;
		}
	}
	return SOURCE_KIND_NONE;
}
