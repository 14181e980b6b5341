// One description of a managed heap, as its events give it: by address.
#ifndef SYMFOLD_ANALYSIS_HEAP_SNAPSHOT_H
#define SYMFOLD_ANALYSIS_HEAP_SNAPSHOT_H

#include "base/vector.h"
#include "model/event.h"

struct heap_object {
	uint64_t address, size;
	uint64_t type;			 // the runtime's id
	uint32_t first_edge, edge_count; // may reach past the edges that arrived
};

struct heap_root_entry {
	uint64_t address;
	enum heap_root kind;
	uint32_t label; // of a static variable; else NO_ID
};

struct heap_dependent {
	uint64_t key, value;
};

// Objects and edges are separate streams of numbered batches.
struct heap_stream {
	uint32_t next_batch;
	bool broken; // a batch is missing, so later edges cannot be matched with their objects
};

// A zeroed snapshot is empty.
struct heap_snapshot {
	int64_t time_ns;
	uint32_t pid, tid;
	VECTOR(struct heap_object) objects;
	u64_vector edge_targets;
	VECTOR(struct heap_root_entry) roots;
	VECTOR(struct heap_dependent) dependents;
	struct heap_stream object_stream, edge_stream;
	uint64_t edges_claimed;
	bool unfinished; // its collection began and has not ended
};

void heap_snapshot_deinit(struct heap_snapshot *snapshot);
// Takes an EVENT_HEAP other than a type. `label` is for a static root.
MUST_USE struct symfold_error *heap_snapshot_add(struct heap_snapshot *snapshot,
						 const struct event *event, uint32_t label);
bool heap_snapshot_is_whole(const struct heap_snapshot *snapshot);

#endif
