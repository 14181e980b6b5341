#include "record/rings.h"

#include <errno.h>
#include <sys/mman.h>

#include "record/encode.h"
#include "record/proc_text.h"
#include "record/refusal.h"

enum { SMALLEST_RING_BYTES = 128 << 10, MOST_BYTES_IN_ALL = 256 << 20 };
// Each wake-up takes a CPU from the program, so the drainer lets some records gather.
enum { WAKEUPS_PER_RING = 8, MOST_BYTES_PER_WAKEUP = 1 << 20 };

static size_t page_bytes(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

void rings_close(ring_list *rings)
{
	VECTOR_FOR_EACH(ring, rings) {
		if (ring->control)
			munmap(ring->control, page_bytes() + ring->size);
		fd_close(&ring->fd);
	}
	vector_deinit(rings);
	*rings = (ring_list){0};
}

static struct symfold_error *list_cpus(u32_vector *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	SCOPED(error_destroy)
	struct symfold_error *err = proc_read(&text, "/sys/devices/system/cpu/online");
	// A sandbox may have no /sys.
	if (err)
		buffer_printf(&text, "0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
	return proc_parse_cpus(buffer_bytes(&text), out);
}

// Leaves `out` empty if that much memory may not be locked.
static struct symfold_error *try_size(const u32_vector *cpus, size_t size, ring_list *out)
{
	struct perf_event_attr attr = kernel_dummy_event();
	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)MIN_OF(size / WAKEUPS_PER_RING, MOST_BYTES_PER_WAKEUP);
	VECTOR_FOR_EACH(cpu, cpus) {
		TRY(vector_push(out, (struct ring){.cpu = (int)*cpu, .size = size}));
		struct ring *ring = vector_last(out);
		ring->fd = kernel_open_event(&attr, 0, ring->cpu);
		if (ring->fd < 0)
			return refusal_of_event("anything", &attr, errno);
		void *memory = mmap(NULL, page_bytes() + size, PROT_READ | PROT_WRITE, MAP_SHARED,
				    ring->fd, 0);
		if (memory == MAP_FAILED && errno != EPERM && errno != ENOMEM)
			return error_errno("cannot map the kernel's buffer for samples");
		if (memory == MAP_FAILED) {
			rings_close(out);
			return NULL;
		}
		ring->control = memory;
		ring->data = (const uint8_t *)memory + page_bytes();
	}
	return NULL;
}

// A user may lock kernel.perf_event_mlock_kb for each CPU, less what their other recorders
// hold, and each process RLIMIT_MEMLOCK on top. Only the kernel knows the sum, so it is asked.
struct symfold_error *rings_open(size_t wanted_bytes, ring_list *out)
{
	SCOPED_VALUE(vector_deinit) u32_vector cpus = {0};
	TRY(list_cpus(&cpus));
	size_t size = SMALLEST_RING_BYTES;
	while (size < wanted_bytes && 2 * size <= MOST_BYTES_IN_ALL / cpus.count)
		size *= 2;
	for (; size >= SMALLEST_RING_BYTES && !out->count; size /= 2)
		TRY(try_size(&cpus, size, out));
	return out->count
		       ? NULL
		       : error_create(ERROR_SYSTEM,
				      "this user may not lock enough memory for the samples; end "
				      "other recordings, or raise `ulimit -l` or "
				      "kernel.perf_event_mlock_kb");
}

void ring_begin_pass(struct ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

// Offsets count from the start of the next record. An aligned word never wraps round.
static const uint8_t *word_at(const struct ring *ring, size_t offset)
{
	return ring->data + ((ring->tail + offset) & (ring->size - 1));
}

static void copy_out(const struct ring *ring, size_t offset, size_t size, struct buffer *out)
{
	const uint8_t *start = word_at(ring, offset);
	size_t before_end = MIN_OF(size, (size_t)(ring->data + ring->size - start));
	buffer_append(out, bytes_of(start, before_end));
	buffer_append(out, bytes_of(ring->data, size - before_end));
}

// Where the next record, a sample, has the size of its stack.
static size_t find_stack(const struct ring *ring, struct record_layout layout)
{
	size_t at = layout_chain_offset(layout);
	at += 8 + 8 * load_le64(word_at(ring, at));
	if (layout.has_raw)
		at += 4 + load_le32(word_at(ring, at));
	bool has_registers = load_le64(word_at(ring, at));
	return at + 8 + (has_registers ? 8 * __builtin_popcountll(SAMPLED_REGISTERS) : 0);
}

static void copy_sample(const struct ring *ring, struct record_layout layout, bool keeps_stack,
			struct buffer *out)
{
	size_t start = buffer_size(out), at = find_stack(ring, layout);
	uint64_t room = keeps_stack ? load_le64(word_at(ring, at)) : 0;
	uint64_t filled = room ? load_le64(word_at(ring, at + 8 + room)) : 0;
	// Room that is left over shows that the stack ended by itself.
	room = MIN_OF(room, filled / 8 * 8 + 8);
	copy_out(ring, 0, at, out);
	encode_u64(out, room);
	if (room) {
		copy_out(ring, at + 8, room, out);
		encode_u64(out, filled);
	}
	encode_record_end(out, start);
}

bool ring_take(struct ring *ring, struct record_layout layout, bool keeps_stack, struct buffer *out)
{
	if (ring->tail == ring->head)
		return false;
	const uint8_t *header = word_at(ring, 0);
	size_t size = perf_record_size(header);
	if (SAMPLED_REGISTERS != 0 && load_le32(header) == PERF_SAMPLE)
		copy_sample(ring, layout, keeps_stack, out);
	else
		copy_out(ring, 0, size, out);
	ring->tail += size;
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
	return true;
}
