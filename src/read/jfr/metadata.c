// The metadata is a table of strings, and then a tree in the manner of XML whose names,
// attributes and values are indexes into that table:
//
//	<root><metadata>
//		<class name= id= superType=>
//			<field name= class= constantPool= dimension=>
//				<annotation class= value=>
//
// The JDK's MetadataReader is the reference.
#include "read/jfr/metadata.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/text.h"
#include "read/jfr/encoding.h"

// clang-format off
static const char *const role_names[JFR_ROLE_COUNT] = {
	[JFR_OTHER_FIELD] = "",
	[JFR_START_TIME] = "startTime",
	[JFR_DURATION] = "duration",
	[JFR_EVENT_THREAD] = "eventThread",
	[JFR_SAMPLED_THREAD] = "sampledThread",
	[JFR_STACK_TRACE] = "stackTrace",
	[JFR_ID] = "id",
	[JFR_NAME] = "name",
	[JFR_TYPE] = "type",
	[JFR_VALUE] = "value",
	[JFR_STATE] = "state",
	[JFR_SAMPLES] = "samples",
	[JFR_TIME_SPAN] = "timeSpan",
	[JFR_SAMPLING_PERIOD] = "samplingPeriod",
	[JFR_LOST_SAMPLES] = "lostSamples",
	[JFR_WEIGHT] = "weight",
	[JFR_TLAB_SIZE] = "tlabSize",
	[JFR_ALLOCATION_SIZE] = "allocationSize",
	[JFR_SIZE] = "size",
	[JFR_OBJECT_CLASS] = "objectClass",
	[JFR_MONITOR_CLASS] = "monitorClass",
	[JFR_PARKED_CLASS] = "parkedClass",
	[JFR_PREVIOUS_OWNER] = "previousOwner",
	[JFR_NOTIFIER] = "notifier",
	[JFR_TIMED_OUT] = "timedOut",
	[JFR_GC_ID] = "gcId",
	[JFR_CAUSE] = "cause",
	[JFR_TRUNCATED] = "truncated",
	[JFR_FRAMES] = "frames",
	[JFR_METHOD] = "method",
	[JFR_LINE_NUMBER] = "lineNumber",
	[JFR_DESCRIPTOR] = "descriptor",
	[JFR_OS_NAME] = "osName",
	[JFR_OS_THREAD_ID] = "osThreadId",
	[JFR_JAVA_NAME] = "javaName",
	[JFR_JAVA_THREAD_ID] = "javaThreadId",
	[JFR_VIRTUAL] = "virtual",
	[JFR_PID] = "pid",
	[JFR_JAVA_ARGUMENTS] = "javaArguments",
	[JFR_JVM_VERSION] = "jvmVersion",
	[JFR_OS_VERSION] = "osVersion",
	[JFR_CPU] = "cpu",
	[JFR_HW_THREADS] = "hwThreads",
};

static const char *const kind_names[] = {
	[JFR_STRUCT] = "",
	[JFR_LONG] = "long",
	[JFR_INT] = "int",
	[JFR_SHORT] = "short",
	[JFR_CHAR] = "char",
	[JFR_BYTE] = "byte",
	[JFR_BOOLEAN] = "boolean",
	[JFR_FLOAT] = "float",
	[JFR_DOUBLE] = "double",
	[JFR_STRING] = "java.lang.String",
};
// clang-format on

// An element without its children. Attributes that it lacks are empty.
struct element {
	const char *tag, *name, *id, *class, *super_type, *constant_pool, *dimension, *value;
};

// What an element turned out to be, which tells what its children can be.
enum element_kind { ELEMENT_OTHER, ELEMENT_METADATA, ELEMENT_CLASS, ELEMENT_FIELD };

// It may be of a type that comes later, so it waits until all are known.
struct annotation {
	size_t field;
	uint64_t type_id;
	const char *value;
};

struct parser {
	struct jfr_metadata *metadata;
	struct cursor cursor;
	VECTOR(const char *) strings;
	VECTOR(struct annotation) annotations;
};

static void parser_deinit(struct parser *parser)
{
	vector_deinit(&parser->strings);
	vector_deinit(&parser->annotations);
}

void jfr_metadata_deinit(struct jfr_metadata *metadata)
{
	vector_deinit(&metadata->types);
	vector_deinit(&metadata->fields);
	map_deinit(&metadata->index_of_id);
	string_pool_deinit(&metadata->names);
	buffer_deinit(&metadata->source);
	*metadata = (struct jfr_metadata){0};
}

// 0 if it is not among them.
static unsigned position_of(const char *name, const char *const *names, size_t count)
{
	for (unsigned i = 1; i < count; i++) {
		if (!strcmp(names[i], name))
			return i;
	}
	return 0;
}

static struct symfold_error *check_cursor(const struct parser *parser)
{
	return cursor_failed(&parser->cursor)
		       ? error_create(ERROR_DAMAGED, "its metadata is damaged or ends early")
		       : NULL;
}

static struct symfold_error *read_strings(struct parser *parser)
{
	struct string_pool *names = &parser->metadata->names;
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	for (size_t left = jfr_read_count(&parser->cursor); left; left--) {
		uint64_t key;
		uint32_t id;
		buffer_clear(&text);
		if (jfr_read_string(&parser->cursor, &text, &key))
			cursor_fail(&parser->cursor);
		TRY(buffer_check(&text) ?: check_cursor(parser));
		TRY(string_pool_intern(names, buffer_bytes(&text), &id));
		TRY(vector_push(&parser->strings, string_pool_text(names, id)));
	}
	return NULL;
}

static struct symfold_error *read_string_index(struct parser *parser, const char **out)
{
	uint64_t index = jfr_read_integer(&parser->cursor);
	TRY(check_cursor(parser));
	if (index >= parser->strings.count)
		return error_create(ERROR_DAMAGED,
				    "its metadata refers to string %" PRIu64 ", but has only %zu",
				    index, parser->strings.count);
	*out = parser->strings.items[index];
	return NULL;
}

// Names are repeated for each value that is listed, so a long one would multiply a file's size.
static struct symfold_error *check_name(const char *name)
{
	if (strnlen(name, LIMIT_JFR_NAME_BYTES + 1) <= LIMIT_JFR_NAME_BYTES)
		return NULL;
	return error_create(ERROR_LIMIT,
			    "the name of a type or a field is longer than the limit of %u bytes",
			    LIMIT_JFR_NAME_BYTES);
}

static struct symfold_error *read_attributes(struct parser *parser, struct element *out)
{
	const struct {
		const char *key, **value;
	} attributes[] = {
		{"name", &out->name},
		{"id", &out->id},
		{"class", &out->class},
		{"value", &out->value},
		{"dimension", &out->dimension},
		{"constantPool", &out->constant_pool},
		{"superType", &out->super_type},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(attributes); i++)
		*attributes[i].value = "";
	for (size_t left = jfr_read_count(&parser->cursor); left; left--) {
		const char *key = "", *value = "";
		TRY(read_string_index(parser, &key) ?: read_string_index(parser, &value));
		for (size_t i = 0; i < ARRAY_LENGTH(attributes); i++) {
			if (!strcmp(attributes[i].key, key))
				*attributes[i].value = value;
		}
	}
	return NULL;
}

static struct symfold_error *parse_id(const char *text, uint64_t *out)
{
	return text_parse_decimal(bytes_of_string(text), out)
		       ? NULL
		       : error_create(ERROR_DAMAGED, "its metadata has '%.40s' for a type's id",
				      text);
}

static struct symfold_error *add_type(struct jfr_metadata *metadata, const struct element *element)
{
	uint64_t id;
	TRY(check_name(element->name) ?: parse_id(element->id, &id));
	if (metadata->types.count == LIMIT_JFR_TYPES)
		return error_create(ERROR_LIMIT, "it has more than the limit of %u types",
				    LIMIT_JFR_TYPES);
	struct jfr_type type = {
		.name = element->name,
		.index = (uint32_t)metadata->types.count,
		.kind = position_of(element->name, kind_names, ARRAY_LENGTH(kind_names)),
		.is_event = !strcmp(element->super_type, "jdk.jfr.Event"),
		.first_field = metadata->fields.count,
	};
	TRY(map_set(&metadata->index_of_id, id, type.index));
	return vector_push(&metadata->types, type);
}

static struct symfold_error *add_field(struct jfr_metadata *metadata, const struct element *element)
{
	struct jfr_field field = {
		.name = element->name,
		.role = position_of(element->name, role_names, JFR_ROLE_COUNT),
		.is_array = *element->dimension && strcmp(element->dimension, "0") != 0,
		.is_constant = *element->constant_pool,
	};
	TRY(check_name(element->name) ?: parse_id(element->class, &field.type_id));
	vector_last(&metadata->types)->field_count++;
	return vector_push(&metadata->fields, field);
}

static struct symfold_error *add_annotation(struct parser *parser, const struct element *element)
{
	struct annotation annotation = {.field = parser->metadata->fields.count - 1,
					.value = element->value};
	TRY(parse_id(element->class, &annotation.type_id));
	return vector_push(&parser->annotations, annotation);
}

static struct symfold_error *read_element(struct parser *parser, enum element_kind parent,
					  unsigned depth)
{
	if (depth > LIMIT_JFR_NESTING)
		return error_create(ERROR_LIMIT, "its metadata nests deeper than the limit of %u",
				    LIMIT_JFR_NESTING);
	struct element element = {.tag = ""};
	TRY(read_string_index(parser, &element.tag));
	TRY(read_attributes(parser, &element));
	enum element_kind kind = ELEMENT_OTHER;
	if (depth == 1 && !strcmp(element.tag, "metadata")) {
		kind = ELEMENT_METADATA;
	} else if (parent == ELEMENT_METADATA && !strcmp(element.tag, "class")) {
		kind = ELEMENT_CLASS;
		TRY(add_type(parser->metadata, &element));
	} else if (parent == ELEMENT_CLASS && !strcmp(element.tag, "field")) {
		kind = ELEMENT_FIELD;
		TRY(add_field(parser->metadata, &element));
	} else if (parent == ELEMENT_FIELD && !strcmp(element.tag, "annotation")) {
		TRY(add_annotation(parser, &element));
	}
	for (size_t left = jfr_read_count(&parser->cursor); left; left--)
		TRY(read_element(parser, kind, depth + 1));
	return check_cursor(parser);
}

static uint32_t time_unit_ns(const char *unit)
{
	if (!strcmp(unit, "TICKS"))
		return 0;
	if (!strcmp(unit, "MILLISECONDS") || !strcmp(unit, "MILLISECONDS_SINCE_EPOCH"))
		return 1000000;
	if (!strcmp(unit, "MICROSECONDS"))
		return 1000;
	return strcmp(unit, "SECONDS") ? 1 : 1000000000;
}

static void annotate(struct jfr_metadata *metadata, const struct annotation *annotation)
{
	struct jfr_field *field = &metadata->fields.items[annotation->field];
	const struct jfr_type *type = jfr_metadata_type(metadata, annotation->type_id);
	const char *name = type ? type->name : "";
	field->is_unsigned |= !strcmp(name, "jdk.jfr.Unsigned");
	field->is_address |= !strcmp(name, "jdk.jfr.MemoryAddress");
	bool is_span = !strcmp(name, "jdk.jfr.Timespan");
	if (is_span || !strcmp(name, "jdk.jfr.Timestamp")) {
		field->time = is_span ? JFR_TIMESPAN : JFR_TIMESTAMP;
		field->unit_ns = time_unit_ns(annotation->value);
	}
}

static struct symfold_error *link_fields(struct jfr_metadata *metadata, struct jfr_type *type)
{
	if (type->kind == JFR_STRING)
		metadata->string_type = type;
	if (!type->field_count)
		return NULL;
	if (type->kind != JFR_STRUCT)
		return error_create(ERROR_DAMAGED, "its metadata gives fields to %s", type->name);
	type->fields = metadata->fields.items + type->first_field;
	type->has_only_integers = true;
	for (size_t i = 0; i < type->field_count; i++) {
		struct jfr_field *field = &metadata->fields.items[type->first_field + i];
		field->type = jfr_metadata_type(metadata, field->type_id);
		if (!field->type || (field->type->kind == JFR_STRUCT && !field->type->field_count &&
				     !field->is_constant))
			return error_create(ERROR_DAMAGED,
					    "its metadata does not define type %" PRIu64
					    ", which %s.%s has",
					    field->type_id, type->name, field->name);
		bool is_number = field->type->kind >= JFR_LONG && field->type->kind <= JFR_CHAR;
		field->is_integer = !field->is_array && (field->is_constant || is_number);
		type->has_only_integers &= field->is_integer;
		// An application's own event may reuse the name of a field that every event has.
		if (!field->role || type->field_of_role[field->role])
			field->role = JFR_OTHER_FIELD;
		else
			type->field_of_role[field->role] = field;
	}
	return NULL;
}

// Constants may refer to each other in circles, but a value cannot hold itself.
static struct symfold_error *measure_nesting(struct jfr_metadata *metadata, struct jfr_type *type,
					     unsigned depth)
{
	enum { BEING_MEASURED = LIMIT_JFR_NESTING + 2 };
	if (type->nesting == BEING_MEASURED)
		return error_create(ERROR_DAMAGED, "its type %s contains itself", type->name);
	if (depth + (type->nesting ?: 1) > LIMIT_JFR_NESTING)
		return error_create(ERROR_LIMIT, "its types nest deeper than the limit of %u",
				    LIMIT_JFR_NESTING);
	if (type->nesting)
		return NULL;
	unsigned deepest = 0;
	type->nesting = BEING_MEASURED;
	for (size_t i = 0; i < type->field_count; i++) {
		if (type->fields[i].is_constant)
			continue;
		struct jfr_type *inner = &metadata->types.items[type->fields[i].type->index];
		TRY(measure_nesting(metadata, inner, depth + 1));
		deepest = MAX_OF(deepest, inner->nesting);
	}
	type->nesting = deepest + 1;
	return NULL;
}

struct symfold_error *jfr_metadata_read(struct jfr_metadata *metadata, struct bytes payload)
{
	SCOPED_VALUE(parser_deinit)
	struct parser parser = {.metadata = metadata, .cursor = cursor_over(payload)};
	// Its start time, its duration and its id. Joined files may use one id for other contents.
	jfr_skip_integers(&parser.cursor, 3);
	struct bytes source = cursor_rest(&parser.cursor);
	if (source.size && bytes_equal(source, buffer_bytes(&metadata->source)))
		return NULL;
	jfr_metadata_deinit(metadata);
	TRY(read_strings(&parser));
	TRY(read_element(&parser, ELEMENT_OTHER, 0));
	VECTOR_FOR_EACH(annotation, &parser.annotations)
		annotate(metadata, annotation);
	VECTOR_FOR_EACH(type, &metadata->types)
		TRY(link_fields(metadata, type));
	VECTOR_FOR_EACH(type, &metadata->types)
		TRY(measure_nesting(metadata, type, 0));
	buffer_append(&metadata->source, source);
	return buffer_check(&metadata->source);
}

const struct jfr_type *jfr_metadata_named(const struct jfr_metadata *metadata, const char *name)
{
	uint32_t id = string_pool_find(&metadata->names, bytes_of_string(name));
	const char *interned = id == NO_ID ? NULL : string_pool_text(&metadata->names, id);
	for (size_t i = 0; interned && i < metadata->types.count; i++) {
		if (metadata->types.items[i].name == interned)
			return &metadata->types.items[i];
	}
	return NULL;
}
