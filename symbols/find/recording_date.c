#include "symbols/find/recording_date.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "symbols/find/perf_probe.h"
#include "symbols/kernel/kallsyms.h"

// Larger times are damaged. A sum of a few smaller ones cannot overflow.
#define LONGEST_NS (INT64_C(1) << 60)
#define LATEST_DATE_NS (INT64_C(1) << 62)
// How far perf's clock may have started from CLOCK_MONOTONIC.
#define CLOCKS_APART_NS (30 * SECOND_NS)
// The machine is taken to have been awake since a recording that has only just ended.
#define JUST_NOW_NS (60 * SECOND_NS)
// From perf's last event to its reading of build ids, where its own file does not tell.
#define FINISHING_NS SECOND_NS

enum {
	// NTP changes the rate of the other clocks by at most 500 ppm, and usually by under 50.
	MOST_DRIFT_DIVISOR = 2000,
	USUAL_DRIFT_DIVISOR = 20000,
	KALLSYMS_STEP_BYTES = 8 << 10,
};

// Unix times. Both are 0 if nothing is known.
struct time_span {
	int64_t earliest_ns, latest_ns;
};

int64_t date_of(struct timespec time)
{
	return MIN_OF(MAX_OF(time.tv_sec, 0), LATEST_DATE_NS / SECOND_NS) * SECOND_NS +
	       time.tv_nsec;
}

int64_t date_of_statx(struct statx_timestamp time)
{
	return date_of((struct timespec){time.tv_sec, time.tv_nsec});
}

static int64_t bounded(int64_t time_ns)
{
	return MIN_OF(MAX_OF(time_ns, 0), LONGEST_NS);
}

static void learn_kernel_text(struct this_boot *boot)
{
	SCOPED_VALUE(fd_close) int fd = -1;
	SCOPED(free) char *head = malloc(KALLSYMS_HEAD_BYTES);
	size_t size = 0, got = KALLSYMS_STEP_BYTES;
	if (!head)
		return;
	error_destroy(file_open_regular("/proc/kallsyms", &fd));
	// The kernel formats each line as it is read, so no more is read than is needed.
	while (got == KALLSYMS_STEP_BYTES && size < KALLSYMS_HEAD_BYTES &&
	       !(memmem(head, size, " _text\n", 7) && memmem(head, size, " _stext\n", 8))) {
		got = 0;
		error_destroy(file_read_at(fd, size, head + size, KALLSYMS_STEP_BYTES, &got));
		size += got;
	}
	boot->text_address = kallsyms_find(bytes_of(head, size), "_text");
	boot->stext_address = kallsyms_find(bytes_of(head, size), "_stext");
	boot->knows_kernel_text = true;
}

// Each boot puts the kernel at another random address. perf lists it before all else.
static bool kernel_has_moved(struct this_boot *boot, const struct trace *trace)
{
	const struct module *kernel = trace->modules.items;
	if (!trace->modules.count || kernel->form != FORM_LINUX_KERNEL || !kernel->anchor_address)
		return false;
	pthread_mutex_lock(&boot->lock);
	if (!boot->knows_kernel_text)
		learn_kernel_text(boot);
	pthread_mutex_unlock(&boot->lock);
	uint64_t address =
		strcmp(kernel->anchor_symbol, "_text") ? boot->stext_address : boot->text_address;
	return address && address != kernel->anchor_address;
}

bool trace_is_from_this_host(const struct trace *trace)
{
	struct utsname system;
	return *trace->host && !uname(&system) && !strcmp(trace->host, system.nodename);
}

static bool has_boot_clock(const struct trace *trace)
{
	return trace->clock_origin_ns > 0 && trace->clock.kind != RECORDER_CLOCK_OTHER;
}

// The date of the first event, had the machine been awake since and the clocks been alike.
static int64_t rough_start_ns(const struct trace *trace)
{
	return clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_MONOTONIC) +
	       bounded(trace->clock_origin_ns);
}

static int64_t rough_error_ns(void)
{
	return CLOCKS_APART_NS + clock_now_ns(CLOCK_MONOTONIC) / MOST_DRIFT_DIVISOR;
}

static int64_t suspended_ns(void)
{
	int64_t monotonic_ns = clock_now_ns(CLOCK_MONOTONIC);
	return clock_now_ns(CLOCK_BOOTTIME) - monotonic_ns;
}

bool trace_is_from_this_boot(struct this_boot *boot, const struct trace *trace)
{
	struct utsname system;
	if (!trace_is_from_this_host(trace) || uname(&system) ||
	    (*trace->os_release && strcmp(trace->os_release, system.release)))
		return false;
	int64_t now = clock_now_ns(CLOCK_REALTIME), boot_ns = now - clock_now_ns(CLOCK_BOOTTIME);
	int64_t written_ns = trace->modified_unix_ns > 0 ? trace->modified_unix_ns : now;
	if (written_ns < boot_ns || (trace->start_unix_ns > 0 && trace->start_unix_ns < boot_ns))
		return false;
	int64_t earliest_end_ns = rough_start_ns(trace) + bounded(trace->duration_ns) -
				  suspended_ns() - rough_error_ns();
	bool is_in_future = rough_start_ns(trace) - rough_error_ns() > now;
	if (has_boot_clock(trace) && (is_in_future || earliest_end_ns > written_ns))
		return false;
	return !kernel_has_moved(boot, trace);
}

static struct time_span start_by_file(const struct trace *trace)
{
	struct statx status;
	if (trace->duration_ns <= 0 || trace->modified_unix_ns <= 0 ||
	    statx(AT_FDCWD, trace->path, 0, STATX_BTIME, &status) ||
	    !(status.stx_mask & STATX_BTIME))
		return (struct time_span){0};
	struct time_span start = {
		date_of_statx(status.stx_btime),
		MIN_OF(trace->modified_unix_ns, LATEST_DATE_NS) - bounded(trace->duration_ns),
	};
	return start.earliest_ns && start.earliest_ns <= start.latest_ns ? start
									 : (struct time_span){0};
}

static struct time_span start_by_clock(struct this_boot *boot, const struct trace *trace)
{
	int64_t start_ns = rough_start_ns(trace), drift_ns = 0;
	if (trace->clock.kind == RECORDER_CLOCK_DEFAULT) {
		pthread_mutex_lock(&boot->lock);
		if (!boot->knows_perf_clock)
			boot->perf_clock_lead_ns = perf_probe_clock_lead_ns();
		boot->knows_perf_clock = true;
		pthread_mutex_unlock(&boot->lock);
		start_ns -= boot->perf_clock_lead_ns;
		drift_ns = bounded(clock_now_ns(CLOCK_REALTIME) - start_ns) / USUAL_DRIFT_DIVISOR;
	}
	int64_t age_ns = clock_now_ns(CLOCK_REALTIME) - start_ns - bounded(trace->duration_ns);
	int64_t asleep_ns = age_ns < JUST_NOW_NS ? 0 : suspended_ns();
	return (struct time_span){start_ns - asleep_ns - drift_ns, start_ns + drift_ns};
}

static enum date_order order_of(int64_t unix_ns, struct time_span interval)
{
	if (!interval.latest_ns)
		return DATE_UNKNOWN;
	if (unix_ns < interval.earliest_ns)
		return DATE_BEFORE;
	return unix_ns >= interval.latest_ns ? DATE_AFTER : DATE_UNKNOWN;
}

enum date_order recording_date_order(struct this_boot *boot, const struct trace *trace,
				     int64_t unix_ns, int64_t time_ns)
{
	// From here on, the question is how `date_ns` lies to the first event.
	int64_t date_ns = MAX_OF(unix_ns, 0) - bounded(time_ns);
	if (trace->start_unix_ns > 0)
		return date_ns < trace->start_unix_ns ? DATE_BEFORE : DATE_AFTER;

	struct time_span by_file = start_by_file(trace);
	enum date_order order = order_of(date_ns, by_file);
	if (!has_boot_clock(trace))
		return order;
	// Reading perf's clock takes the kernel some 20 ms, which most questions do not need.
	int64_t rough_ns = rough_start_ns(trace);
	if (order == (date_ns < rough_ns ? DATE_BEFORE : DATE_AFTER) ||
	    !trace_is_from_this_boot(boot, trace))
		return order;
	if (date_ns < rough_ns - suspended_ns() - rough_error_ns())
		return DATE_BEFORE;
	if (date_ns > rough_ns + rough_error_ns())
		return DATE_AFTER;

	struct time_span start = start_by_clock(boot, trace);
	// A file that was created after the first event is a copy, however long it took to write.
	if (by_file.latest_ns && by_file.earliest_ns <= start.latest_ns) {
		start.earliest_ns = MAX_OF(start.earliest_ns, by_file.earliest_ns);
		start.latest_ns = MIN_OF(start.latest_ns, by_file.latest_ns);
	}
	return order_of(date_ns, start);
}

bool recorder_may_have_run_until(struct this_boot *boot, const struct trace *trace, int64_t unix_ns)
{
	if (trace->modified_unix_ns > 0 && unix_ns > trace->modified_unix_ns)
		return false;
	struct time_span by_file = start_by_file(trace);
	if (by_file.latest_ns &&
	    recording_date_order(boot, trace, by_file.earliest_ns, 0) != DATE_AFTER)
		return true;
	return recording_date_order(boot, trace, unix_ns,
				    bounded(trace->duration_ns) + FINISHING_NS) != DATE_AFTER;
}
