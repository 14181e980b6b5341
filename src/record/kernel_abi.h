// Linux's perf_event.h, and the layout that the recorder asks of its records.
#ifndef SYMFOLD_RECORD_KERNEL_ABI_H
#define SYMFOLD_RECORD_KERNEL_ABI_H

#include <sys/syscall.h>
#include <time.h>

#include "read/perf/record.h"

// The reader has macros of the same names and values as these constants of the kernel's.
#undef PERF_CONTEXT_KERNEL
#undef PERF_CONTEXT_USER
#undef PERF_CONTEXT_USER_DEFERRED
#include <linux/perf_event.h>

// The registers that unwinding needs, as bits of asm/perf_regs.h. Other machines are left with
// the kernel's chains of frame pointers.
#if defined(__x86_64__)
#define SAMPLED_ARCHITECTURE ARCHITECTURE_X86_64
#define SAMPLED_REGISTERS UINT64_C(0xff01ff)
#elif defined(__i386__)
#define SAMPLED_ARCHITECTURE ARCHITECTURE_X86
#define SAMPLED_REGISTERS UINT64_C(0x1ff)
#elif defined(__aarch64__)
#define SAMPLED_ARCHITECTURE ARCHITECTURE_ARM64
#define SAMPLED_REGISTERS UINT64_C(0x1ffffffff)
#else
#define SAMPLED_ARCHITECTURE ARCHITECTURE_OTHER
#define SAMPLED_REGISTERS UINT64_C(0)
#endif

// A record's size has 16 bits and is a multiple of 8.
enum { LARGEST_RECORD_BYTES = 65528 };

// All the events of a recording have one layout. A sample has the fields
//	[IDENTIFIER] IP TID TIME CPU PERIOD CALLCHAIN [RAW] [REGS_USER STACK_USER]
// and any other record ends in TID TIME CPU [IDENTIFIER].
struct record_layout {
	bool has_id, has_raw;
};

struct record_origin {
	uint32_t tid, cpu;
	uint64_t time, id;
};

// From the start of a sample's header.
static inline size_t layout_chain_offset(struct record_layout layout)
{
	return PERF_RECORD_HEADER_BYTES + (layout.has_id ? 48 : 40);
}

static inline size_t layout_trailer_bytes(struct record_layout layout)
{
	return layout.has_id ? 32 : 24;
}

// `record` is a whole one from the kernel.
static inline struct record_origin layout_origin(struct record_layout layout, const uint8_t *record)
{
	bool is_sample = load_le32(record) == PERF_SAMPLE;
	const uint8_t *end = record + perf_record_size(record);
	const uint8_t *ids = is_sample ? record + layout_chain_offset(layout) - 32
				       : end - layout_trailer_bytes(layout);
	const uint8_t *id = is_sample ? record + PERF_RECORD_HEADER_BYTES : end - 8;
	return (struct record_origin){.tid = load_le32(ids + 4),
				      .time = load_le64(ids + 8),
				      .cpu = load_le32(ids + 16),
				      .id = layout.has_id ? load_le64(id) : 0};
}

// A descriptor, or -1 and errno. The C library has no function for it.
static inline int kernel_open_event(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	struct perf_event_attr copy = *attr;
	return (int)syscall(SYS_perf_event_open, &copy, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

// An event that counts nothing, and that any user may open on a thread of their own. Runtimes
// date their jitdumps by CLOCK_MONOTONIC, so the recording goes by that clock too.
static inline struct perf_event_attr kernel_dummy_event(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER5,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

#endif
