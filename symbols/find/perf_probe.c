#include "symbols/find/perf_probe.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/file.h"

// Where a PERF_RECORD_SAMPLE with no other field has its time, and PERF_RECORD_MMAP2 its inode.
enum { SAMPLE_TIME_OFFSET = 8, MMAP2_INODE_OFFSET = 48 };

struct ring {
	uint8_t *pages; // one of control and one of records, or NULL
};

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static struct ring ring_open(struct perf_event_attr attr)
{
	attr.type = PERF_TYPE_SOFTWARE;
	attr.size = PERF_ATTR_SIZE_VER0;
	attr.exclude_kernel = attr.exclude_hv = true;
	SCOPED_VALUE(fd_close)
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	void *pages = mmap(NULL, 2 * page_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return (struct ring){pages == MAP_FAILED ? NULL : pages};
}

static void ring_close(struct ring *ring)
{
	if (ring->pages)
		munmap(ring->pages, 2 * page_size());
}

static uint64_t field_of_first_record(const struct ring *ring, size_t offset)
{
	uint64_t field;
	memcpy(&field, ring->pages + page_size() + offset, sizeof(field));
	return field;
}

int64_t perf_probe_clock_lead_ns(void)
{
	SCOPED_VALUE(ring_close)
	struct ring ring = ring_open((struct perf_event_attr){.config = PERF_COUNT_SW_PAGE_FAULTS,
							      .sample_period = 1,
							      .sample_type = PERF_SAMPLE_TIME});
	if (!ring.pages)
		return 0;
	volatile uint8_t *fresh =
		mmap(NULL, page_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (fresh == MAP_FAILED)
		return 0;
	int64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
	*fresh = 1;
	munmap((void *)fresh, page_size());
	int64_t time_ns = (int64_t)field_of_first_record(&ring, SAMPLE_TIME_OFFSET);
	return time_ns ? time_ns - now_ns : 0;
}

uint64_t perf_probe_inode(const char *path)
{
	SCOPED_VALUE(fd_close) int fd = -1;
	error_destroy(file_open_regular(path, &fd));
	SCOPED_VALUE(ring_close)
	struct ring ring = ring_open((struct perf_event_attr){
		.config = PERF_COUNT_SW_DUMMY, .mmap = true, .mmap2 = true});
	void *code = mmap(NULL, page_size(), PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (code == MAP_FAILED)
		return 0;
	munmap(code, page_size());
	return ring.pages ? field_of_first_record(&ring, MMAP2_INODE_OFFSET) : 0;
}
