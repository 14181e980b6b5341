#include "model/identity.h"

#include <inttypes.h>

static struct bytes without_padding(struct bytes id)
{
	while (id.size && !id.data[id.size - 1])
		id.size--;
	return id;
}

struct identity identity_of_build_id(struct bytes build_id)
{
	struct identity identity = {0};
	if (build_id.size > IDENTITY_MOST_BYTES || !without_padding(build_id).size)
		return identity;
	identity.kind = IDENTITY_BUILD_ID;
	identity.size = (uint8_t)build_id.size;
	memcpy(identity.bytes, build_id.data, build_id.size);
	return identity;
}

struct identity identity_of_pdb(const uint8_t guid[GUID_BYTES], uint32_t age, const char *name)
{
	struct identity identity = {
		.kind = IDENTITY_PDB, .size = GUID_BYTES, .age = age, .name = name};
	memcpy(identity.bytes, guid, GUID_BYTES);
	return identity;
}

struct identity identity_of_pe(uint32_t timestamp, uint32_t image_size, const char *name)
{
	return (struct identity){.kind = IDENTITY_PE,
				 .timestamp = timestamp,
				 .image_size = image_size,
				 .name = name};
}

bool identity_equal(const struct identity *a, const struct identity *b)
{
	return a->kind != IDENTITY_NONE && a->kind == b->kind && a->age == b->age &&
	       a->timestamp == b->timestamp && a->image_size == b->image_size &&
	       bytes_equal(without_padding(bytes_of(a->bytes, a->size)),
			   without_padding(bytes_of(b->bytes, b->size)));
}

void identity_append_key(struct buffer *buffer, const struct identity *identity)
{
	const uint8_t *bytes = identity->bytes;
	switch (identity->kind) {
	case IDENTITY_NONE:
		break;
	case IDENTITY_BUILD_ID:
		buffer_append_hex(buffer, bytes_of(bytes, identity->size));
		break;
	case IDENTITY_PDB:
		buffer_printf(buffer, "%08" PRIX32 "%04X%04X", load_le32(bytes),
			      load_le16(bytes + 4), load_le16(bytes + 6));
		for (size_t i = 8; i < GUID_BYTES; i++)
			buffer_printf(buffer, "%02X", bytes[i]);
		buffer_printf(buffer, "%" PRIX32, identity->age);
		break;
	case IDENTITY_PE:
		buffer_printf(buffer, "%08" PRIX32 "%" PRIx32, identity->timestamp,
			      identity->image_size);
		break;
	}
}

void identity_append(struct buffer *buffer, const struct identity *identity)
{
	if (identity->kind == IDENTITY_PDB || identity->kind == IDENTITY_PE)
		buffer_printf(buffer, "%s/", identity->name ?: "");
	identity_append_key(buffer, identity);
}
