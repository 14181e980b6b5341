#include "record/event_set.h"

#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "read/perf/event_name.h"
#include "record/proc_text.h"
#include "record/refusal.h"
#include "record/tracefs.h"

// The headers of kernels before 5.12 have no name for this flag of an attr.
enum { ATTR_FLAGS_OFFSET = 40, ATTR_FLAG_BUILD_ID = 34 };
// A ring should outlast the longest time for which a busy machine keeps the drainer waiting.
enum { RING_MILLISECONDS = 125, BURST_SAMPLES = 512, FEWEST_SAMPLES_IN_RING = 16 };

void event_set_deinit(struct event_set *events)
{
	VECTOR_FOR_EACH(event, &events->list) {
		free(event->name);
		vector_deinit(&event->ids);
		fd_close(&event->trial_fd);
	}
	vector_deinit(&events->list);
	buffer_deinit(&events->tracing_data);
}

// 0 if the kernel takes the event, or else the errno.
static int try_event(const struct perf_event_attr *attr)
{
	SCOPED_VALUE(fd_close) int fd = kernel_open_event(attr, 0, -1);
	return fd < 0 ? errno : 0;
}

static bool occurs_in_kernel(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT ||
	       (attr->type == PERF_TYPE_SOFTWARE &&
		(attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		 attr->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

static bool apply_modifiers(struct bytes modifiers, struct perf_event_attr *attr)
{
	bool user = false, kernel = false;
	for (size_t i = 0; i < modifiers.size; i++) {
		if (modifiers.data[i] == 'u')
			user = true;
		else if (modifiers.data[i] == 'k')
			kernel = true;
		else if (modifiers.data[i] == 'p' && attr->precise_ip < 3)
			attr->precise_ip++;
		else
			return false;
	}
	if (user || kernel) {
		attr->exclude_user = !user;
		attr->exclude_kernel = !kernel;
	}
	return true;
}

static struct symfold_error *parse_event(const struct event_set *events, struct bytes name,
					 struct perf_event_attr *attr)
{
	struct bytes modifiers = name, counter = text_split(&modifiers, ':');
	uint64_t config = 0;
	*attr = kernel_dummy_event();
	if (perf_find_generic_event(counter, &attr->type, &config)) {
		// The table has set both.
	} else if (bytes_starts_with(counter, "r") &&
		   text_parse_hex(bytes_skip(counter, 1), &config)) {
		attr->type = PERF_TYPE_RAW;
	} else if (modifiers.size > 1) {
		TRY(tracefs_find(name, &config));
		attr->type = PERF_TYPE_TRACEPOINT;
		modifiers.size = 0;
	} else {
		return error_create(ERROR_USAGE,
				    "no event is called '%.*s'; there are cycles, cpu-clock, "
				    "instructions, cache-misses, branch-misses, page-faults and "
				    "perf's other generic names, rHEX, and SYSTEM:TRACEPOINT",
				    BYTES_FORMAT(name));
	}
	attr->config = config;
	attr->exclude_kernel = !events->may_see_kernel && !occurs_in_kernel(attr);
	// Some PMUs cannot tell a hypervisor apart, and refuse an event that asks them to.
	attr->exclude_hv = attr->exclude_kernel;
	// Each of these tells something, so a rate must not thin them out.
	attr->freq = !occurs_in_kernel(attr);
	attr->sample_period = attr->freq ? events->frequency_hz : 1;
	attr->sample_type = attr->type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW : 0;
	return apply_modifiers(modifiers, attr)
		       ? NULL
		       : error_create(ERROR_USAGE,
				      "in '%.*s', only u, k and p may follow the colon",
				      BYTES_FORMAT(name));
}

static struct symfold_error *add_event(struct event_set *events, struct bytes name)
{
	struct perf_event_attr attr;
	TRY(parse_event(events, name, &attr));
	VECTOR_FOR_EACH(earlier, &events->list) {
		if (!memcmp(&earlier->attr, &attr, sizeof(attr)))
			return NULL;
	}
	// As perf does, the name says when the kernel was left out.
	bool is_narrowed = attr.exclude_kernel && bytes_find(name, ':') == name.size;
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	buffer_printf(&text, "%.*s%s", BYTES_FORMAT(name), is_narrowed ? ":u" : "");
	TRY(buffer_check(&text) ?: vector_reserve(&events->list, 1));

	struct recorded_event event = {.attr = attr, .trial_fd = kernel_open_event(&attr, 0, -1)};
	if (event.trial_fd < 0)
		return refusal_of_event(buffer_string(&text), &attr, errno);
	event.name = TAKE(text.text.items);
	events->list.items[events->list.count++] = event;
	return NULL;
}

// For an event that the recording can do without. `why_not` takes the first line of the reason.
static bool add_optional_event(struct event_set *events, const char *name, struct buffer *why_not)
{
	SCOPED(error_destroy) struct symfold_error *err = add_event(events, bytes_of_string(name));
	struct bytes lines = bytes_of_string(err ? error_message(err) : NULL);
	if (why_not)
		buffer_append(why_not, text_split(&lines, '\n'));
	return !err;
}

static void add_scheduler_events(struct event_set *events, struct monitor *monitor)
{
	SCOPED_VALUE(buffer_deinit) struct buffer why_not = {0};
	events->list.items[0].attr.context_switch = 1;
	bool has_switches = add_optional_event(events, "sched:sched_switch", &why_not);
	if (has_switches && add_optional_event(events, "sched:sched_waking", &why_not))
		return;
	if (has_switches || add_optional_event(events, "context-switches", NULL))
		monitor_note(monitor, "--wall cannot record who ends each wait, for woken-by: %s",
			     buffer_string(&why_not));
	else
		monitor_note(
			monitor,
			"--wall records how long threads wait, but not where, which needs root "
			"or `sudo sysctl kernel.perf_event_paranoid=1`; woken-by needs root");
}

static struct symfold_error *choose_frequency(struct event_set *events, unsigned wanted_hz)
{
	int64_t most_hz =
		proc_read_number("/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX);
	if (wanted_hz > most_hz)
		return error_create(
			ERROR_USAGE,
			"-F %u is more than kernel.perf_event_max_sample_rate, which is "
			"%" PRId64,
			wanted_hz, most_hz);
	events->frequency_hz = wanted_hz ?: (unsigned)MIN_OF(DEFAULT_FREQUENCY_HZ, most_hz);
	return NULL;
}

static struct symfold_error *describe_tracepoints(struct event_set *events)
{
	SCOPED_VALUE(vector_deinit) VECTOR(const char *) names = {0};
	VECTOR_FOR_EACH(event, &events->list) {
		if (event->attr.type == PERF_TYPE_TRACEPOINT)
			TRY(vector_push(&names, event->name));
	}
	events->layout.has_raw = names.count;
	return names.count ? tracefs_describe(names.items, names.count, &events->tracing_data)
			   : NULL;
}

static void ask_for_build_ids(struct perf_event_attr *attr)
{
	((uint8_t *)attr)[ATTR_FLAGS_OFFSET + ATTR_FLAG_BUILD_ID / 8] |= 1
									 << ATTR_FLAG_BUILD_ID % 8;
}

static void choose_fields(struct event_set *events)
{
	uint64_t fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			  PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
			  (events->layout.has_id ? PERF_SAMPLE_IDENTIFIER : 0) |
			  (events->layout.has_raw ? PERF_SAMPLE_RAW : 0) |
			  (SAMPLED_REGISTERS ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0);
	struct perf_event_attr counts_losses = kernel_dummy_event(), gives_ids = counts_losses;
	counts_losses.read_format = PERF_READ_LOST; // since Linux 6.0
	uint64_t read_format = try_event(&counts_losses) ? 0 : PERF_READ_LOST;
	VECTOR_FOR_EACH(event, &events->list) {
		event->attr.sample_type = fields;
		event->attr.read_format = read_format;
		event->attr.sample_regs_user = SAMPLED_REGISTERS;
		// Some kernels refuse a user who leaves the kernel out of only the samples.
		event->attr.exclude_callchain_kernel = event->attr.exclude_kernel;
		event->attr.exclude_callchain_user = SAMPLED_REGISTERS != 0;
		event->attr.inherit = event->attr.sample_id_all = 1;
	}
	struct perf_event_attr *first = &events->list.items[0].attr;
	first->mmap = first->mmap2 = first->comm = first->comm_exec = first->task = 1;
	ask_for_build_ids(&gives_ids);
	if (!try_event(&gives_ids))
		ask_for_build_ids(first);
}

struct symfold_error *event_set_choose(struct event_set *events, const struct event_wishes *wishes,
				       bool needs_ids, struct monitor *monitor)
{
	struct perf_event_attr trial = kernel_dummy_event();
	int failure = try_event(&trial);
	if (failure)
		return refusal_of_event("anything", &trial, failure);
	trial.exclude_kernel = 0;
	events->may_see_kernel = !try_event(&trial);
	TRY(choose_frequency(events, wishes->frequency_hz));

	VECTOR_FOR_EACH(names, &wishes->names) {
		struct bytes rest = bytes_of_string(*names);
		do
			TRY(add_event(events, text_split(&rest, ',')));
		while (rest.size);
	}
	// Time on the CPU adds to time off it, which cycles do not.
	if (wishes->wall || (!events->list.count && !add_optional_event(events, "cycles", NULL)))
		TRY(add_event(events, BYTES_LITERAL("cpu-clock")));
	if (wishes->wall)
		add_scheduler_events(events, monitor);

	events->layout.has_id = needs_ids || events->list.count > 1;
	TRY(describe_tracepoints(events));
	choose_fields(events);
	return NULL;
}

size_t event_set_wanted_ring_bytes(const struct event_set *events)
{
	uint64_t samples = 0;
	VECTOR_FOR_EACH(event, &events->list)
		samples += event->attr.freq ? event->attr.sample_freq * RING_MILLISECONDS / 1000
					    : BURST_SAMPLES;
	return MIN_OF(MAX_OF(samples, FEWEST_SAMPLES_IN_RING), BURST_SAMPLES) *
	       LARGEST_RECORD_BYTES;
}

// A sample takes up its whole size in the ring, however little of the stack there is to copy.
void event_set_fit_rings(struct event_set *events, size_t ring_bytes)
{
	size_t stack_bytes = MIN_OF(ring_bytes / FEWEST_SAMPLES_IN_RING, LARGEST_RECORD_BYTES);
	VECTOR_FOR_EACH(event, &events->list)
		event->attr.sample_stack_user = SAMPLED_REGISTERS ? (uint32_t)stack_bytes : 0;
}

bool event_set_samples_kernel(const struct event_set *events)
{
	VECTOR_FOR_EACH(event, &events->list) {
		if (!event->attr.exclude_kernel)
			return true;
	}
	return false;
}
