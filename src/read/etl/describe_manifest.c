// The manifest that an EventSource logs about itself. It is generated, and
// regular enough that a scan of its tags does without an XML parser.
#include "base/map.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "read/etl/description.h"

enum { MOST_NAME_BYTES = 256 };

static const char *const type_names[] = {
	[TYPE_UTF16] = "win:UnicodeString",
	[TYPE_TEXT] = "win:AnsiString",
	[TYPE_I8] = "win:Int8",
	[TYPE_U8] = "win:UInt8",
	[TYPE_I16] = "win:Int16",
	[TYPE_U16] = "win:UInt16",
	[TYPE_I32] = "win:Int32",
	[TYPE_U32] = "win:UInt32",
	[TYPE_I64] = "win:Int64",
	[TYPE_U64] = "win:UInt64",
	[TYPE_FLOAT] = "win:Float",
	[TYPE_DOUBLE] = "win:Double",
	[TYPE_BOOL32] = "win:Boolean",
	[TYPE_BINARY] = "win:Binary",
	[TYPE_GUID] = "win:GUID",
	[TYPE_POINTER] = "win:Pointer",
	[TYPE_FILETIME] = "win:FILETIME",
	[TYPE_SYSTEMTIME] = "win:SYSTEMTIME",
	[TYPE_SID] = "win:SID",
	[TYPE_HEX32] = "win:HexInt32",
	[TYPE_HEX64] = "win:HexInt64",
};

struct tag {
	struct bytes name, attributes;
};

struct manifest {
	struct arena *arena;
	struct string_pool template_names;
	VECTOR(struct schema) templates; // by the id of their names
	schema_field_vector fields;	 // of the template being read
};

static void manifest_deinit(struct manifest *manifest)
{
	string_pool_deinit(&manifest->template_names);
	vector_deinit(&manifest->templates);
	vector_deinit(&manifest->fields);
}

static bool next_tag(struct bytes *rest, struct tag *out)
{
	text_split(rest, '<');
	if (!rest->size)
		return false;
	out->attributes = text_split(rest, '>');
	out->name = text_split(&out->attributes, ' ');
	return true;
}

// Empty if absent.
static struct bytes attribute(const struct tag *tag, const char *name)
{
	struct bytes rest = tag->attributes;
	while (rest.size) {
		struct bytes key = text_trim(text_split(&rest, '='));
		text_split(&rest, '"');
		struct bytes value = text_split(&rest, '"');
		if (bytes_is(key, name))
			return bytes_head(value, MOST_NAME_BYTES);
	}
	return BYTES_LITERAL("");
}

static uint16_t number_attribute(const struct tag *tag, const char *name)
{
	uint64_t value;
	return text_parse_decimal(attribute(tag, name), &value) ? (uint16_t)value : 0;
}

// A number, or the name of an earlier field.
static struct extent extent_of(const struct manifest *manifest, const struct tag *tag,
			       const char *name)
{
	struct bytes text = attribute(tag, name);
	if (!text.size)
		return (struct extent){EXTENT_NONE, 0};
	for (size_t i = manifest->fields.count; i--;) {
		if (bytes_is(text, manifest->fields.items[i].name))
			return (struct extent){EXTENT_IN_FIELD, (uint16_t)i};
	}
	return (struct extent){EXTENT_FIXED, number_attribute(tag, name)};
}

// A struct has no inType, so from there on the payload is left as hex.
static struct symfold_error *add_field(struct manifest *manifest, const struct tag *tag)
{
	if (manifest->fields.count == SCHEMA_MOST_FIELDS)
		return NULL;
	struct schema_field field = {.count = extent_of(manifest, tag, "count"),
				     .length = extent_of(manifest, tag, "length")};
	struct bytes type = attribute(tag, "inType");
	for (size_t i = TYPE_UTF16; i < ARRAY_LENGTH(type_names); i++) {
		if (bytes_is(type, type_names[i]))
			field.type = i;
	}
	TRY(arena_copy(manifest->arena, attribute(tag, "name"), &field.name));
	return vector_push(&manifest->fields, field);
}

static struct symfold_error *read_templates(struct manifest *manifest, struct bytes xml)
{
	uint32_t id = 0;
	for (struct tag tag; next_tag(&xml, &tag);) {
		if (bytes_is(tag.name, "template")) {
			manifest->fields.count = 0;
			TRY(string_pool_intern(&manifest->template_names, attribute(&tag, "tid"),
					       &id));
			TRY(vector_resize(&manifest->templates,
					  string_pool_count(&manifest->template_names)));
		} else if (bytes_is(tag.name, "data") || bytes_is(tag.name, "struct")) {
			TRY(add_field(manifest, &tag));
		} else if (bytes_is(tag.name, "/template") && id) {
			TRY(schema_keep(manifest->arena, &manifest->fields,
					&manifest->templates.items[id]));
			id = 0;
		}
	}
	return NULL;
}

struct symfold_error *description_name_event(struct arena *arena, struct bytes task,
					     struct bytes opcode, const char **out)
{
	if (bytes_starts_with(opcode, "win:"))
		opcode = bytes_skip(opcode, 4);
	if (!task.size || !opcode.size || bytes_is(opcode, "Info"))
		return arena_copy(arena, task, out);
	return arena_printf(arena, out, "%.*s/%.*s", BYTES_FORMAT(task), BYTES_FORMAT(opcode));
}

struct symfold_error *describe_manifest(struct arena *arena, struct bytes xml,
					description_vector *out)
{
	SCOPED_VALUE(manifest_deinit) struct manifest manifest = {.arena = arena};
	TRY(read_templates(&manifest, xml));
	const char *provider = "";
	for (struct tag tag; next_tag(&xml, &tag);) {
		if (bytes_is(tag.name, "provider"))
			TRY(arena_copy(arena, attribute(&tag, "name"), &provider));
		if (!bytes_is(tag.name, "event"))
			continue;
		struct description event = {
			.provider = provider,
			.id = number_attribute(&tag, "value"),
			.version = number_attribute(&tag, "version"),
		};
		struct bytes task = attribute(&tag, "task");
		if (task.size)
			TRY(description_name_event(arena, task, attribute(&tag, "opcode"),
						   &event.event));
		else
			TRY(arena_copy(arena, attribute(&tag, "symbol"), &event.event));
		uint32_t id =
			string_pool_find(&manifest.template_names, attribute(&tag, "template"));
		if (id < manifest.templates.count)
			event.schema = manifest.templates.items[id];
		TRY(vector_push(out, event));
	}
	return NULL;
}
