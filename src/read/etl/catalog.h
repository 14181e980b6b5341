// The names and layouts of records: built in for the kernel's, and otherwise as
// the trace itself describes them.
#ifndef SYMFOLD_READ_ETL_CATALOG_H
#define SYMFOLD_READ_ETL_CATALOG_H

#include "base/map.h"
#include "model/trace.h"
#include "read/etl/record.h"
#include "read/etl/schema.h"

struct etl_kind {
	const char *name; // `provider/event`
	struct schema schema;
	uint32_t type; // in the trace; NO_ID until a record of the kind is met
	uint64_t count;
};

// Set `trace` and zero the rest.
struct etl_catalog {
	struct trace *trace;
	struct arena arena;
	VECTOR(struct etl_kind) kinds;
	struct map built_in;	 // by code and version
	struct string_pool keys; // of the others
	u32_vector kind_of_key;
	// Manifests come in pieces, which are joined for each provider and process.
	struct map assembly_index;
	VECTOR(struct manifest_assembly) assemblies;
	struct buffer scratch;
};

void etl_catalog_deinit(struct etl_catalog *catalog);
// The first pass: learns from the records that describe others.
MUST_USE struct symfold_error *etl_catalog_note(struct etl_catalog *catalog,
						const struct etl_record *record);
// `out` is valid until the next call.
MUST_USE struct symfold_error *etl_catalog_find(struct etl_catalog *catalog,
						const struct etl_record *record,
						const struct etl_kind **out);
// For telling what a trace holds without delivering its records: counts one, and
// at the end adds the kinds as types, the commonest first. Nothing may follow that.
MUST_USE struct symfold_error *etl_catalog_count(struct etl_catalog *catalog,
						 const struct etl_record *record);
MUST_USE struct symfold_error *etl_catalog_add_counted(struct etl_catalog *catalog);

#endif
