// One record of an ETL buffer, whichever of the header layouts it has.
#ifndef SYMFOLD_READ_ETL_RECORD_H
#define SYMFOLD_READ_ETL_RECORD_H

#include "base/cursor.h"

// Who logged a record. Below 256 these are the kernel's own group numbers.
enum etl_source {
	ETL_TRACE = 0,
	ETL_DISK = 1,
	ETL_MEMORY = 2,
	ETL_PROCESS = 3,
	ETL_FILE = 4,
	ETL_THREAD = 5,
	ETL_TCP = 6,
	ETL_UDP = 8,
	ETL_REGISTRY = 9,
	ETL_CONFIGURATION = 11,
	ETL_PERFINFO = 15,
	ETL_IMAGE = 20,
	ETL_STACK_WALK = 24,
	// Added by merging.
	ETL_IMAGE_ID = 256,
	ETL_SYSTEM_PATHS,
	ETL_METADATA,
	ETL_WINSAT,
	// Providers with a manifest, whose records go by id and not by opcode.
	ETL_CLR,
	ETL_CLR_RUNDOWN,
	ETL_OTHER_PROVIDER,
	ETL_OTHER_CLASSIC,
	ETL_MESSAGE, // WPP
};

// A kind of record: its source, and its opcode or id.
#define ETL_CODE(source, number) ((uint32_t)(source) << 16 | (number))

enum etl_code {
	ETL_VIRTUAL_ALLOC = ETL_CODE(ETL_MEMORY, 98),
	ETL_VIRTUAL_FREE,
	ETL_PROCESS_START = ETL_CODE(ETL_PROCESS, 1),
	ETL_PROCESS_END,
	ETL_PROCESS_OPENING_RUNDOWN,
	ETL_PROCESS_CLOSING_RUNDOWN,
	ETL_THREAD_START = ETL_CODE(ETL_THREAD, 1),
	ETL_THREAD_END,
	ETL_THREAD_OPENING_RUNDOWN,
	ETL_THREAD_CLOSING_RUNDOWN,
	ETL_SWITCH = ETL_CODE(ETL_THREAD, 36),
	ETL_SWITCH_BATCH,
	ETL_READY_THREAD = ETL_CODE(ETL_THREAD, 50),
	ETL_THREAD_NAME = ETL_CODE(ETL_THREAD, 72),
	ETL_COMPUTER = ETL_CODE(ETL_CONFIGURATION, 10),
	ETL_TIMER_SAMPLE = ETL_CODE(ETL_PERFINFO, 46),
	ETL_COUNTER_SAMPLE,
	ETL_SET_INTERVAL = ETL_CODE(ETL_PERFINFO, 72),
	ETL_COLLECTION_START,
	ETL_COLLECTION_END,
	ETL_IMAGE_UNLOAD = ETL_CODE(ETL_IMAGE, 2),
	ETL_IMAGE_OPENING_RUNDOWN,
	ETL_IMAGE_CLOSING_RUNDOWN,
	ETL_IMAGE_LOAD = ETL_CODE(ETL_IMAGE, 10),
	ETL_STACK = ETL_CODE(ETL_STACK_WALK, 32),
	ETL_STACK_KEY_DELETE = ETL_CODE(ETL_STACK_WALK, 35),
	ETL_STACK_KEY_RUNDOWN,
	ETL_STACK_KERNEL_KEY,
	ETL_STACK_USER_KEY,
	ETL_PE_IDENTITY = ETL_CODE(ETL_IMAGE_ID, 0),
	ETL_PDB_IDENTITY = ETL_CODE(ETL_IMAGE_ID, 36),
	ETL_IL_PDB_IDENTITY,
	ETL_VOLUME_MAPPING = ETL_CODE(ETL_SYSTEM_PATHS, 35),
	ETL_EVENT_INFO = ETL_CODE(ETL_METADATA, 32),
	ETL_CLR_STACK = ETL_CODE(ETL_CLR, 82),
};

struct etl_record {
	int64_t ticks;
	uint32_t code;
	uint32_t pid, tid; // of whoever logged it; NO_ID in the shortest header
	uint16_t cpu, version;
	uint8_t pointer_size;
	bool synthetic;		 // made by the reader, so not counted
	const uint8_t *provider; // its GUID; NULL in the kernel's own headers
	struct bytes items;	 // the chain of extended items
	struct bytes payload;
};

enum { ETL_ITEM_STACK32 = 5, ETL_ITEM_STACK64 = 6, ETL_ITEM_SCHEMA = 11, ETL_ITEM_TRAITS = 12 };
// In every layout but WPP's, so many bytes include the time.
enum { ETL_RECORD_TIME_BYTES = 24 };

// Reads the record that starts `data`, all but its `cpu` and `synthetic`. A
// record that has no time leaves `ticks` alone. Returns the distance to the
// next record, or 0 if this one is malformed.
size_t etl_record_parse(struct bytes data, struct etl_record *out);
// The time of a record, from its first bytes alone. False if they are no record's.
bool etl_record_ticks(struct bytes start, int64_t *out);
// False if the record has no item of that type.
bool etl_record_item(const struct etl_record *record, unsigned type, struct bytes *out);

static inline enum etl_source etl_record_source(const struct etl_record *record)
{
	return record->code >> 16;
}

static inline uint16_t etl_record_number(const struct etl_record *record)
{
	return record->code & 0xffff;
}

#endif
