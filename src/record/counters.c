#include "record/counters.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "record/proc_text.h"
#include "record/refusal.h"

// A process that starts threads all the time would never give a list without new ones. By
// this round, those are the children of threads that have the events.
enum { MOST_LISTINGS = 4 };

void counters_deinit(struct counters *counters)
{
	VECTOR_FOR_EACH(counter, &counters->list)
		fd_close(&counter->fd);
	vector_deinit(&counters->list);
}

static struct symfold_error *open_on_thread(struct counters *counters, pid_t pid, pid_t tid)
{
	VECTOR_FOR_EACH(event, &counters->events->list) {
		VECTOR_FOR_EACH(ring, counters->rings) {
			TRY(vector_reserve(&counters->list, 1));
			int fd = kernel_open_event(&event->attr, tid, ring->cpu);
			if (fd < 0 && errno == ESRCH)
				return NULL;
			if (fd < 0)
				return refusal_of_process(pid, event->name, &event->attr, errno);
			counters->list.items[counters->list.count++] =
				(struct counter){fd, ring->fd};
			uint64_t id;
			if (ioctl(fd, PERF_EVENT_IOC_ID, &id))
				return error_errno("cannot record %s", event->name);
			TRY(vector_push(&event->ids, id));
		}
	}
	return NULL;
}

struct symfold_error *counters_open_for_exec(struct counters *counters, pid_t pid)
{
	VECTOR_FOR_EACH(event, &counters->events->list)
		event->attr.enable_on_exec = 1;
	return open_on_thread(counters, pid, pid);
}

struct symfold_error *counters_attach(struct counters *counters, pid_t pid)
{
	// They run from the first, with nowhere to write. Enabling them later would miss a thread
	// that is being created just then, which has copied their state but is not yet on their
	// list.
	VECTOR_FOR_EACH(event, &counters->events->list)
		event->attr.disabled = 0;
	SCOPED_VALUE(map_deinit) struct map attached = {0};
	SCOPED_VALUE(vector_deinit) u32_vector tids = {0};
	for (unsigned listing = 0; listing < MOST_LISTINGS; listing++) {
		size_t count_before = attached.entries.count;
		TRY(proc_list_threads(pid, &tids));
		VECTOR_FOR_EACH(tid, &tids) {
			if (!map_find(&attached, *tid))
				TRY(map_set(&attached, *tid, 0)
					    ?: open_on_thread(counters, pid, (pid_t)*tid));
		}
		if (attached.entries.count == count_before)
			break;
		counters->may_repeat = listing > 0;
	}
	return counters->list.count
		       ? NULL
		       : error_create(ERROR_NOT_FOUND, "there is no running process %d", (int)pid);
}

struct symfold_error *counters_connect(const struct counters *counters)
{
	VECTOR_FOR_EACH(counter, &counters->list) {
		if (ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, counter->ring_fd))
			return error_errno("cannot send the samples to their buffer");
	}
	return NULL;
}

// The request also reaches the copies that other threads have inherited.
void counters_stop(const struct counters *counters)
{
	VECTOR_FOR_EACH(counter, &counters->list)
		ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t counters_lost(const struct counters *counters)
{
	uint64_t sum = 0;
	VECTOR_FOR_EACH(counter, &counters->list) {
		struct {
			uint64_t value, lost;
		} reading;
		if (read(counter->fd, &reading, sizeof(reading)) == sizeof(reading))
			sum += reading.lost;
	}
	return sum;
}
