#include "query/name_label.h"

#include "base/text.h"
#include "query/short_name.h"

// Rust's types nest, as in `<<T as Iterator>::Item as Clone>::clone`.
enum { MOST_OWNER_STEPS = 8 };
// In columns.
enum { SHORTEST_ENTRY_POINT = 20 };

// Where the bracket opens that `text` ends with, or the text's size if it ends with no such pair.
static size_t find_opening(struct bytes text, const char pair[2])
{
	size_t depth = 0;
	for (size_t i = text.size; i--;) {
		bool is_arrow = i && text.data[i] == '>' && text.data[i - 1] == '-';
		depth += text.data[i] == (uint8_t)pair[1] && !is_arrow;
		if (!depth)
			break;
		if (text.data[i] == (uint8_t)pair[0] && !--depth)
			return i;
	}
	return text.size;
}

// The brackets stay where they are the name itself, as in `operator()` and `<module>`.
static struct bytes without_last_pair(struct bytes text, const char pair[2])
{
	struct bytes head = bytes_head(text, find_opening(text, pair));
	if (!head.size || bytes_ends_with(head, "operator") || bytes_ends_with(head, "."))
		return text;
	return head.size < text.size ? bytes_without_suffix(text_trim(head), "::") : text;
}

// The index of `word` outside angle brackets, or the text's size.
static size_t find_outer(struct bytes text, const char *word)
{
	size_t depth = 0;
	for (size_t i = 0; i < text.size; i++) {
		depth += text.data[i] == '<';
		depth -= depth && text.data[i] == '>' && text.data[i - 1] != '-';
		if (!depth && bytes_starts_with(bytes_skip(text, i), word))
			return i;
	}
	return text.size;
}

// `T`, given what stands in the brackets of Rust's `<T as Trait>` or `<impl Trait for T>`.
static struct bytes self_type(struct bytes inner)
{
	if (!bytes_starts_with(inner, "impl "))
		return bytes_head(inner, find_outer(inner, " as "));
	size_t at = find_outer(inner, " for ");
	return bytes_skip(inner, at < inner.size ? at + strlen(" for ") : strlen("impl "));
}

// The class that `scope` ends with, in C++ and Rust.
static struct bytes class_of(struct bytes scope)
{
	for (int step = 0; step < MOST_OWNER_STEPS; step++) {
		size_t opening = find_opening(scope, "<>");
		if (opening == scope.size)
			break;
		struct bytes inner = bytes_without_suffix(bytes_skip(scope, opening + 1), ">");
		scope = short_name_opens_arguments(scope, opening)
				? bytes_without_suffix(bytes_head(scope, opening), "::")
				: self_type(inner);
	}
	struct bytes class = short_name_last_part(scope);
	return bytes_ends_with(class, "(anonymous namespace)") ? bytes_head(class, 0) : class;
}

// A label with dots marks the type arguments that it lacks, and so is a pattern for its name.
static struct name_label dotted_label(struct bytes scope, struct bytes method)
{
	// Java's methods start in lower case, so their last part still holds the class.
	const uint8_t *dot = memrchr(method.data, '.', method.size);
	size_t at = dot ? (size_t)(dot - method.data) : 0;
	if (at && at + 1 < method.size)
		return (struct name_label){bytes_head(method, at), ".", bytes_skip(method, at + 1)};
	struct bytes class = short_name_last_part(scope);
	struct bytes bare = without_last_pair(without_last_pair(class, "[]"), "<>");
	const char *joint = bare.size == class.size	  ? "."
			    : bytes_ends_with(class, "]") ? "[" ELLIPSIS "]."
							  : "<" ELLIPSIS ">.";
	return (struct name_label){text_base_name(bare), joint, method};
}

struct bytes name_label_entry_point(struct bytes name)
{
	const uint8_t *start =
		bytes_ends_with(name, ">>") ? memmem(name.data, name.size, " <<", 3) : NULL;
	if (!start)
		return name;
	size_t at = (size_t)(start - name.data);
	bool is_group = at + 5 < name.size && bytes_find(name, '<') > at;
	return is_group ? bytes_of(start + 3, name.size - at - 5) : name;
}

struct name_label name_label_of(struct bytes name)
{
	name = name_label_entry_point(name);
	struct bytes last = short_name_last_part(name);
	struct bytes scope = bytes_head(name, name.size - last.size);
	if (bytes_ends_with(last, ") const"))
		last = bytes_without_suffix(last, " const");
	struct name_label label = {.method =
					   without_last_pair(without_last_pair(last, "()"), "<>")};
	if (bytes_ends_with(scope, "::"))
		label = (struct name_label){class_of(bytes_without_suffix(scope, "::")),
					    "::", label.method};
	else if (bytes_ends_with(scope, "."))
		label = dotted_label(bytes_without_suffix(scope, "."), label.method);
	if (!label.owner.size)
		label.joint = "";
	return label;
}

// Appends nothing if too little of the owner would be left.
static void append_owner(struct buffer *out, struct name_label label, size_t width)
{
	struct bytes joint = bytes_of_string(label.joint);
	if (display_width(label.owner) + display_width(joint) <= width) {
		buffer_append(out, label.owner);
		buffer_append(out, joint);
		return;
	}
	const char *ends[] = {bytes_ends_with(joint, ".") ? ELLIPSIS "." : ELLIPSIS "::", ELLIPSIS};
	size_t count = display_width(label.method) <= LONGEST_COMMON_METHOD ? 2 : 1;
	for (size_t i = 0; i < count; i++) {
		size_t end_width = display_width(bytes_of_string(ends[i]));
		struct bytes start = display_head(label.owner, width - MIN_OF(width, end_width));
		if (display_width(start) >= SHORTEST_CUT_OWNER) {
			buffer_append(out, start);
			buffer_append_string(out, ends[i]);
			return;
		}
	}
}

void name_label_append(struct buffer *out, struct name_label label, size_t width)
{
	size_t method_width = display_width(label.method);
	if (method_width > width) {
		buffer_append(out, display_head(label.method, width - 1));
		buffer_append_string(out, ELLIPSIS);
		return;
	}
	if (label.owner.size)
		append_owner(out, label, width - method_width);
	buffer_append(out, label.method);
}

void name_label_append_fitted(struct buffer *out, struct bytes name, size_t width)
{
	if (short_name_append_within(out, name, width))
		return;
	// A group keeps its own name if that leaves enough for its function.
	struct bytes entry = name_label_entry_point(name);
	struct bytes group = bytes_head(name, (size_t)(entry.data - name.data));
	size_t group_width = display_width(group) + strlen(">>");
	bool shows_group = group.size && width >= group_width + SHORTEST_ENTRY_POINT;
	if (shows_group) {
		buffer_append(out, group);
		width -= group_width;
	}
	struct name_label label = name_label_of(name);
	bool is_marked = label.method.data != name.data && width > 1;
	buffer_append_string(out, is_marked ? ELLIPSIS : "");
	name_label_append(out, label, MAX_OF(width - is_marked, 1));
	buffer_append_string(out, shows_group ? ">>" : "");
}
