#include "record/drainer.h"

#include <errno.h>
#include <poll.h>
#include <sys/resource.h>

#include "base/limits.h"
#include "base/text.h"
#include "read/perf/modules.h"

// Mappings alone do not fill a ring, and a program's file may be deleted soon after it has run.
enum { LONGEST_SLEEP_MS = 20 };
enum { SHORTEST_SLICE_NS = 100000 };

// The first version of the argument of sched_setattr(2).
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t niceness;
	uint32_t priority;
	uint64_t slice_ns, deadline_ns, period_ns;
};

// A busy program must not keep this thread waiting. Any user may ask for short slices, which
// since Linux 6.12 let a thread run as soon as it wakes. The niceness must stay as it is: a heavier
// thread upsets the balance between CPUs, so that the program's threads wait longer for theirs.
static void ask_for_prompt_turns(void)
{
	pid_t tid = (pid_t)syscall(SYS_gettid);
	int niceness = getpriority(PRIO_PROCESS, (id_t)tid);
	struct scheduling wish = {
		.size = sizeof(wish), .niceness = niceness, .slice_ns = SHORTEST_SLICE_NS};
	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &wish, 0);
}

static uint64_t backlog_limit_bytes(void)
{
	uint64_t megabytes;
	if (text_parse_decimal(bytes_of_string(getenv("SYMFOLD_RECORD_MEGABYTES")), &megabytes) &&
	    megabytes)
		return MIN_OF(megabytes, UINT32_MAX) << 20;
	uint64_t installed = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	return MIN_OF(LIMIT_RECORDER_BACKLOG_BYTES, installed / 8);
}

// What a mapping leads to is looked at now, while its process is likely to be there still.
static struct symfold_error *follow_mapping(struct drainer *drainer, const uint8_t *start,
					    struct binary **out)
{
	struct record_layout layout = drainer->counters->events->layout;
	struct perf_map map;
	if (!perf_parse_map(perf_record_at(start), &map))
		return NULL;
	TRY(leftovers_see_mapping(drainer->leftovers, &map));
	if (perf_path_is_anonymous(map.path))
		TRY(reused_code_watch(drainer->reused_code, map.pid,
				      drainer->leftovers->began_unix_ns));
	return binaries_hold(drainer->binaries, &map, layout_origin(layout, start).time, out);
}

// Samples keep their stacks until the batch has `room_bytes`. One pass can bring whole rings.
static struct symfold_error *drain_ring(struct drainer *drainer, struct ring *ring,
					uint64_t room_bytes, struct record_batch *batch)
{
	struct record_layout layout = drainer->counters->events->layout;
	ring_begin_pass(ring);
	for (;;) {
		struct record_batch_entry entry = {.offset = buffer_size(&batch->bytes)};
		bool keeps_stacks = entry.offset < room_bytes;
		if (!ring_take(ring, layout, keeps_stacks, &batch->bytes))
			return NULL;
		TRY(buffer_check(&batch->bytes));
		const uint8_t *start = buffer_bytes(&batch->bytes).data + entry.offset;
		drainer->stacks_dropped += !keeps_stacks && load_le32(start) == PERF_SAMPLE;
		if (load_le32(start) == PERF_MMAP2)
			TRY(follow_mapping(drainer, start, &entry.binary));
		TRY(vector_push(&batch->entries, entry));
	}
}

// Their date is that of the pass before, whose records have not been written yet.
static struct symfold_error *add_reused_code(struct drainer *drainer, struct record_batch *batch)
{
	size_t offset = buffer_size(&batch->bytes);
	TRY(reused_code_look(drainer->reused_code, &batch->bytes));
	for (struct bytes all = buffer_bytes(&batch->bytes); offset < all.size;
	     offset += perf_record_size(all.data + offset))
		TRY(vector_push(&batch->entries, (struct record_batch_entry){.offset = offset}));
	return NULL;
}

// Even an empty pass is handed on, since it shows that the one before is complete.
static struct symfold_error *make_pass(struct drainer *drainer, uint64_t room_bytes)
{
	struct record_batch *batch;
	TRY(backlog_new_batch(drainer->backlog, &batch));
	struct symfold_error *err = add_reused_code(drainer, batch);
	VECTOR_FOR_EACH(ring, drainer->rings)
		err = err ?: drain_ring(drainer, ring, room_bytes, batch);
	backlog_add(drainer->backlog, batch);
	return err;
}

static struct symfold_error *drain_until_stopped(struct drainer *drainer)
{
	SCOPED_VALUE(vector_deinit) VECTOR(struct pollfd) fds = {0};
	TRY(vector_push(&fds, (struct pollfd){.fd = drainer->stop_fd, .events = POLLIN}));
	VECTOR_FOR_EACH(ring, drainer->rings)
		TRY(vector_push(&fds, (struct pollfd){.fd = ring->fd, .events = POLLIN}));
	uint64_t limit = backlog_limit_bytes();
	for (;;) {
		if (poll(fds.items, fds.count, LONGEST_SLEEP_MS) < 0 && errno != EINTR)
			return error_errno("cannot wait for samples");
		if (fds.items[0].revents)
			return NULL;
		uint64_t waiting = backlog_bytes(drainer->backlog);
		if (waiting < limit + limit / 4)
			TRY(make_pass(drainer, limit - MIN_OF(waiting, limit)));
	}
}

static void *run(void *context)
{
	struct drainer *drainer = context;
	ask_for_prompt_turns();
	struct symfold_error *err = drain_until_stopped(drainer);
	counters_stop(drainer->counters);
	err = err ?: make_pass(drainer, UINT64_MAX);
	backlog_close(drainer->backlog);
	return err;
}

struct symfold_error *drainer_start(struct drainer *drainer)
{
	errno = pthread_create(&drainer->thread, NULL, run, drainer);
	drainer->is_running = !errno;
	return errno ? error_errno("cannot start a thread") : NULL;
}

struct symfold_error *drainer_join(struct drainer *drainer)
{
	void *err = NULL;
	if (drainer->is_running)
		pthread_join(drainer->thread, &err);
	drainer->is_running = false;
	return err;
}
