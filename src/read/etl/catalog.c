#include "read/etl/catalog.h"

#include "base/limits.h"
#include "read/clr/clr.h"
#include "read/etl/description.h"

enum { MANIFEST_ID = 0xfffe, MANIFEST_FORMAT = 1, MANIFEST_MAGIC = 0x5b };

// What follows a provider's GUID in a key. A provider's own name is kept as a kind too.
enum key_form { KEY_PROVIDER, KEY_EVENT, KEY_CLASSIC_EVENT, KEY_TRACELOGGING };

struct manifest_assembly {
	struct buffer xml;
	uint32_t next_piece;
};

void etl_catalog_deinit(struct etl_catalog *catalog)
{
	VECTOR_FOR_EACH(assembly, &catalog->assemblies)
		buffer_deinit(&assembly->xml);
	vector_deinit(&catalog->assemblies);
	map_deinit(&catalog->assembly_index);
	arena_deinit(&catalog->arena);
	vector_deinit(&catalog->kinds);
	map_deinit(&catalog->built_in);
	string_pool_deinit(&catalog->keys);
	vector_deinit(&catalog->kind_of_key);
	buffer_deinit(&catalog->scratch);
}

// Where a key's kind is noted, as its index plus one. Valid until the next call.
static struct symfold_error *find_slot(struct etl_catalog *catalog, const uint8_t *provider,
				       enum key_form form, struct bytes detail, uint32_t **out)
{
	struct buffer *key = &catalog->scratch;
	buffer_clear(key);
	buffer_append(key, bytes_of(provider, GUID_BYTES));
	buffer_append_char(key, (char)form);
	buffer_append(key, detail);
	TRY(buffer_check(key));
	uint32_t id;
	TRY(string_pool_intern(&catalog->keys, buffer_bytes(key), &id));
	if (id >= catalog->kind_of_key.count)
		TRY(vector_resize(&catalog->kind_of_key, id + 1));
	*out = &catalog->kind_of_key.items[id];
	return NULL;
}

static struct symfold_error *find_event_slot(struct etl_catalog *catalog, const uint8_t *provider,
					     enum key_form form, uint16_t id, uint16_t version,
					     uint32_t **out)
{
	const uint16_t detail[] = {id, version};
	return find_slot(catalog, provider, form, bytes_of(detail, sizeof(detail)), out);
}

static struct symfold_error *add_kind(struct etl_catalog *catalog, struct description description,
				      const char *number_word, uint32_t *slot)
{
	struct etl_kind kind = {.schema = description.schema, .type = NO_ID};
	if (*description.event)
		TRY(arena_printf(&catalog->arena, &kind.name, "%s/%s", description.provider,
				 description.event));
	else
		TRY(arena_printf(&catalog->arena, &kind.name, "%s/%s(%u)", description.provider,
				 number_word, description.id));
	TRY(vector_push(&catalog->kinds, kind));
	*slot = (uint32_t)catalog->kinds.count;
	return NULL;
}

// The first description of an event, and the first name of a provider, stand.
static struct symfold_error *learn(struct etl_catalog *catalog, const uint8_t *provider,
				   const struct description *description)
{
	if (!*description->provider)
		return NULL;
	uint32_t *slot;
	TRY(find_slot(catalog, provider, KEY_PROVIDER, BYTES_LITERAL(""), &slot));
	if (!*slot) {
		TRY(vector_push(&catalog->kinds, (struct etl_kind){.name = description->provider}));
		*slot = (uint32_t)catalog->kinds.count;
	}
	TRY(find_event_slot(catalog, provider, KEY_EVENT, description->id, description->version,
			    &slot));
	return *slot ? NULL : add_kind(catalog, *description, "EventID", slot);
}

static struct symfold_error *find_assembly(struct etl_catalog *catalog,
					   const struct etl_record *record,
					   struct manifest_assembly **out)
{
	uint64_t *slot;
	TRY(map_slot(&catalog->assembly_index,
		     hash_bytes(bytes_of(record->provider, GUID_BYTES), record->pid), &slot));
	if (!*slot) {
		TRY(vector_push(&catalog->assemblies, (struct manifest_assembly){0}));
		*slot = catalog->assemblies.count;
	}
	*out = &catalog->assemblies.items[*slot - 1];
	return NULL;
}

static struct symfold_error *note_manifest_piece(struct etl_catalog *catalog,
						 const struct etl_record *record)
{
	struct cursor cursor = cursor_over(record->payload);
	uint8_t format = cursor_u8(&cursor);
	cursor_skip(&cursor, 2);
	uint8_t magic = cursor_u8(&cursor);
	uint16_t piece_count = cursor_le16(&cursor);
	uint16_t piece = cursor_le16(&cursor);
	if (cursor_failed(&cursor) || format != MANIFEST_FORMAT || magic != MANIFEST_MAGIC)
		return NULL;
	struct manifest_assembly *assembly;
	TRY(find_assembly(catalog, record, &assembly));
	if (!piece) {
		buffer_clear(&assembly->xml);
		assembly->next_piece = 0;
	}
	if (piece != assembly->next_piece || buffer_size(&assembly->xml) > LIMIT_RECORD_BYTES)
		return NULL;
	buffer_append(&assembly->xml, cursor_rest(&cursor));
	if (++assembly->next_piece != piece_count)
		return NULL;

	SCOPED_VALUE(buffer_deinit) struct buffer xml = assembly->xml;
	SCOPED_VALUE(vector_deinit) description_vector events = {0};
	*assembly = (struct manifest_assembly){0};
	TRY(buffer_check(&xml));
	TRY(describe_manifest(&catalog->arena, buffer_bytes(&xml), &events));
	VECTOR_FOR_EACH(event, &events)
		TRY(learn(catalog, record->provider, event));
	return NULL;
}

struct symfold_error *etl_catalog_note(struct etl_catalog *catalog, const struct etl_record *record)
{
	if (record->code == ETL_CODE(ETL_OTHER_PROVIDER, MANIFEST_ID))
		return note_manifest_piece(catalog, record);
	if (record->code != ETL_EVENT_INFO)
		return NULL;
	struct description description;
	TRY(describe_event_info(&catalog->arena, record->payload, &description));
	return learn(catalog, record->payload.data, &description);
}

static struct symfold_error *find_built_in(struct etl_catalog *catalog,
					   const struct etl_record *record, uint32_t *out)
{
	uint64_t key = map_key(record->code, record->version);
	*out = map_find_id(&catalog->built_in, key);
	if (*out != NO_ID)
		return NULL;
	enum etl_source source = etl_record_source(record);
	struct description description = {.provider = "WPP", .event = "Message"};
	if (source < ETL_CLR) {
		TRY(describe_system_event(&catalog->arena, record, &description));
	} else if (source != ETL_MESSAGE) {
		enum clr_provider provider = source == ETL_CLR ? CLR_RUNTIME : CLR_RUNDOWN;
		description.provider = clr_provider_name(provider);
		description.event = clr_event_name(provider, etl_record_number(record)) ?: "";
	}
	description.id = etl_record_number(record);
	TRY(add_kind(catalog, description, source < ETL_CLR ? "Opcode" : "EventID", out));
	return map_set(&catalog->built_in, key, *out);
}

static struct symfold_error *name_provider(struct etl_catalog *catalog, const uint8_t *provider,
					   const char **out)
{
	uint32_t *slot;
	TRY(find_slot(catalog, provider, KEY_PROVIDER, BYTES_LITERAL(""), &slot));
	if (*slot) {
		*out = catalog->kinds.items[*slot - 1].name;
		return NULL;
	}
	SCOPED_VALUE(buffer_deinit) struct buffer guid = {0};
	field_append_guid(&guid, provider);
	TRY(buffer_check(&guid));
	return arena_printf(&catalog->arena, out, "Provider(%s)", buffer_string(&guid));
}

// A kind that the first pass did not learn of.
static struct symfold_error *describe_now(struct etl_catalog *catalog,
					  const struct etl_record *record, struct description *out)
{
	struct bytes schema, traits;
	*out = (struct description){.provider = "", .event = ""};
	if (!etl_record_item(record, ETL_ITEM_TRAITS, &traits))
		traits = BYTES_LITERAL("");
	if (etl_record_item(record, ETL_ITEM_SCHEMA, &schema))
		TRY(describe_tracelogging(&catalog->arena, schema, traits, out));
	else if (etl_record_number(record) == MANIFEST_ID)
		out->event = "ManifestData";
	out->id = etl_record_number(record);
	return *out->provider ? NULL : name_provider(catalog, record->provider, &out->provider);
}

static struct symfold_error *find_record_slot(struct etl_catalog *catalog,
					      const struct etl_record *record, uint32_t **out)
{
	struct bytes schema;
	if (etl_record_item(record, ETL_ITEM_SCHEMA, &schema))
		return find_slot(catalog, record->provider, KEY_TRACELOGGING, schema, out);
	bool classic = etl_record_source(record) == ETL_OTHER_CLASSIC;
	return find_event_slot(catalog, record->provider, classic ? KEY_CLASSIC_EVENT : KEY_EVENT,
			       etl_record_number(record), record->version, out);
}

static struct symfold_error *find_described(struct etl_catalog *catalog,
					    const struct etl_record *record, uint32_t *out)
{
	uint32_t *slot;
	TRY(find_record_slot(catalog, record, &slot));
	if (!*slot) {
		struct description description;
		TRY(describe_now(catalog, record, &description));
		TRY(find_record_slot(catalog, record, &slot));
		bool classic = etl_record_source(record) == ETL_OTHER_CLASSIC;
		TRY(add_kind(catalog, description, classic ? "Opcode" : "EventID", slot));
	}
	*out = *slot;
	return NULL;
}

static struct symfold_error *find_kind(struct etl_catalog *catalog, const struct etl_record *record,
				       struct etl_kind **out)
{
	enum etl_source source = etl_record_source(record);
	uint32_t index_plus_one;
	if (source <= ETL_CLR_RUNDOWN || source == ETL_MESSAGE)
		TRY(find_built_in(catalog, record, &index_plus_one));
	else
		TRY(find_described(catalog, record, &index_plus_one));
	*out = &catalog->kinds.items[index_plus_one - 1];
	return NULL;
}

struct symfold_error *etl_catalog_find(struct etl_catalog *catalog, const struct etl_record *record,
				       const struct etl_kind **out)
{
	struct etl_kind *kind;
	TRY(find_kind(catalog, record, &kind));
	*out = kind;
	if (kind->type != NO_ID)
		return NULL;
	return trace_add_type(catalog->trace, (struct event_type){.name = kind->name}, &kind->type);
}

struct symfold_error *etl_catalog_count(struct etl_catalog *catalog,
					const struct etl_record *record)
{
	struct etl_kind *kind;
	TRY(find_kind(catalog, record, &kind));
	kind->count++;
	return NULL;
}

static int commonest_first(const void *a_pointer, const void *b_pointer)
{
	const struct etl_kind *a = a_pointer, *b = b_pointer;
	return COMPARE(b->count, a->count) ?: strcmp(a->name, b->name);
}

struct symfold_error *etl_catalog_add_counted(struct etl_catalog *catalog)
{
	vector_sort(&catalog->kinds, commonest_first);
	VECTOR_FOR_EACH(kind, &catalog->kinds) {
		if (kind->count)
			TRY(trace_add_type(catalog->trace, (struct event_type){.name = kind->name},
					   &kind->type));
	}
	return NULL;
}
