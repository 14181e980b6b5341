#include "analysis/heap_snapshot.h"

#include "base/limits.h"

void heap_snapshot_deinit(struct heap_snapshot *snapshot)
{
	vector_deinit(&snapshot->objects);
	vector_deinit(&snapshot->edge_targets);
	vector_deinit(&snapshot->roots);
	vector_deinit(&snapshot->dependents);
	*snapshot = (struct heap_snapshot){0};
}

static void follow_stream(struct heap_stream *stream, const struct heap_event *entry)
{
	if (!entry->opens_batch)
		return;
	stream->broken |= entry->batch != stream->next_batch;
	stream->next_batch = entry->batch + 1;
}

static struct symfold_error *add_object(struct heap_snapshot *snapshot, const struct event *event)
{
	const struct heap_event *entry = &event->heap;
	if (!snapshot->objects.count) {
		snapshot->time_ns = event->time_ns;
		snapshot->pid = event->pid;
		snapshot->tid = event->tid;
	}
	follow_stream(&snapshot->object_stream, entry);
	if (entry->size > LIMIT_HEAP_OBJECT_BYTES) {
		snapshot->object_stream.broken = true;
		return NULL;
	}
	snapshot->object_stream.broken |=
		entry->edge_count > LIMIT_HEAP_ENTRIES - snapshot->edges_claimed;
	struct heap_object object = {entry->address, entry->size, entry->type};
	if (!snapshot->object_stream.broken) {
		object.first_edge = (uint32_t)snapshot->edges_claimed;
		object.edge_count = (uint32_t)entry->edge_count;
		snapshot->edges_claimed += entry->edge_count;
	}
	return vector_push(&snapshot->objects, object);
}

struct symfold_error *heap_snapshot_add(struct heap_snapshot *snapshot, const struct event *event,
					uint32_t label)
{
	const struct heap_event *entry = &event->heap;
	size_t count = snapshot->objects.count + snapshot->edge_targets.count +
		       snapshot->roots.count + snapshot->dependents.count;
	if (count >= LIMIT_HEAP_ENTRIES)
		return error_create(ERROR_LIMIT,
				    "a heap snapshot has more than %u objects and references",
				    LIMIT_HEAP_ENTRIES);
	switch (entry->part) {
	case HEAP_OBJECT:
		return add_object(snapshot, event);
	case HEAP_EDGE:
		follow_stream(&snapshot->edge_stream, entry);
		return snapshot->edge_stream.broken
			       ? NULL
			       : vector_push(&snapshot->edge_targets, entry->target);
	case HEAP_ROOT:
		return vector_push(&snapshot->roots,
				   (struct heap_root_entry){entry->address, entry->root, label});
	case HEAP_DEPENDENT:
		return vector_push(&snapshot->dependents,
				   (struct heap_dependent){entry->address, entry->target});
	default:
		return NULL;
	}
}

bool heap_snapshot_is_whole(const struct heap_snapshot *snapshot)
{
	return !snapshot->unfinished && !snapshot->object_stream.broken &&
	       !snapshot->edge_stream.broken &&
	       snapshot->edges_claimed == snapshot->edge_targets.count;
}
