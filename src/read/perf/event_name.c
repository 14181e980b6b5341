#include "read/perf/event_name.h"

#include <inttypes.h>

#include "base/text.h"
#include "read/counter_type.h"

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

// The PMUs of CPUs that have several kinds of core.
static const char *const hybrid_pmus[] = {"cpu_core", "cpu_atom", "cpu_lowpower",
					  "armv8_",   "armv9_",	  "apple_"};

static bool append_cache_name(struct buffer *name, uint64_t config)
{
	static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
					     "iTLB",	  "branch",    "node"};
	static const char *const operations[][2] = {{"loads", "load-misses"},
						    {"stores", "store-misses"},
						    {"prefetches", "prefetch-misses"}};
	uint8_t cache = config & 0xff, operation = config >> 8 & 0xff, misses = config >> 16 & 0xff;
	if (cache >= ARRAY_LENGTH(caches) || operation >= ARRAY_LENGTH(operations) || misses > 1)
		return false;
	buffer_printf(name, "%s-%s", caches[cache], operations[operation][misses]);
	return true;
}

static void append_name_from_config(struct buffer *name, const struct perf_attr *attr)
{
	uint32_t generic = (uint32_t)attr->config; // the top half is a hybrid CPU's PMU
	if (attr->source == PERF_SOURCE_HARDWARE && generic < ARRAY_LENGTH(hardware_names))
		buffer_append_string(name, hardware_names[generic]);
	else if (attr->source == PERF_SOURCE_SOFTWARE && generic < ARRAY_LENGTH(software_names))
		buffer_append_string(name, software_names[generic]);
	else if (attr->source == PERF_SOURCE_TRACEPOINT)
		buffer_printf(name, "tracepoint %" PRIu64, attr->config);
	else if (attr->source == PERF_SOURCE_RAW)
		buffer_printf(name, "raw %#" PRIx64, attr->config);
	else if (attr->source != PERF_SOURCE_CACHE || !append_cache_name(name, attr->config))
		buffer_printf(name, "pmu %" PRIu32 " event %#" PRIx64, attr->source, attr->config);
	if (attr->user_only != attr->kernel_only)
		buffer_append_string(name, attr->user_only ? ":u" : ":k");
}

bool perf_find_generic_event(struct bytes name, uint32_t *source_out, uint64_t *config_out)
{
	static const uint32_t sources[] = {PERF_SOURCE_HARDWARE, PERF_SOURCE_SOFTWARE,
					   PERF_SOURCE_CACHE};
	SCOPED_VALUE(buffer_deinit) struct buffer known = {0};
	for (size_t i = 0; i < ARRAY_LENGTH(sources); i++) {
		// A cache event's config has a byte each for the cache, the operation and a miss.
		for (uint64_t n = 0; n < 128; n++) {
			struct perf_attr attr = {.source = sources[i],
						 .config = n % 16 | n / 16 % 4 << 8 | n / 64 << 16};
			buffer_clear(&known);
			append_name_from_config(&known, &attr);
			if (bytes_equal(buffer_bytes(&known), name) &&
			    bytes_find(name, ' ') == name.size) {
				*source_out = attr.source;
				*config_out = attr.config;
				return true;
			}
		}
	}
	return false;
}

// `cpu_atom/cycles/P` becomes `cycles:P`. Gives the PMU that was dropped, if any.
static struct bytes append_recorded_name(struct buffer *name, struct bytes recorded)
{
	struct bytes modifiers = recorded;
	struct bytes pmu = text_split(&modifiers, '/');
	struct bytes counter = text_split(&modifiers, '/');
	for (size_t i = 0; counter.size && i < ARRAY_LENGTH(hybrid_pmus); i++) {
		if (bytes_starts_with(pmu, hybrid_pmus[i])) {
			buffer_append(name, counter);
			if (modifiers.size && modifiers.data[0] != ':')
				buffer_append_char(name, ':');
			buffer_append(name, modifiers);
			return pmu;
		}
	}
	buffer_append(name, recorded);
	return BYTES_LITERAL("");
}

// The name without its modifiers or terms: `cycles` for `cycles:ppp` and `cycles/period=9/`.
static struct bytes counter_name(const struct perf_attr *attr, struct bytes name)
{
	if (attr->source == PERF_SOURCE_TRACEPOINT)
		return name;
	struct bytes counter = text_split(&name, ':');
	bool generic = attr->source == PERF_SOURCE_HARDWARE || attr->source == PERF_SOURCE_SOFTWARE;
	struct bytes terms = counter, stem = text_split(&terms, '/');
	return generic && !bytes_is(stem, "cpu") ? stem : counter;
}

// For an event whose samples are weighed by their periods.
static struct symfold_error *set_quantity(struct trace *trace, const struct perf_attr *attr,
					  struct bytes name, struct event_type *type)
{
	if (perf_attr_is_clock(attr)) {
		type->quantity = QUANTITY_CPU_TIME;
		return NULL;
	}
	if (bytes_is(name, PERF_OFF_CPU_EVENT)) {
		type->quantity = QUANTITY_OFF_CPU_TIME;
		return NULL;
	}
	type->quantity = QUANTITY_COUNTER;
	return trace_keep_text(trace, counter_name(attr, name), &type->unit);
}

static struct symfold_error *name_event(struct perf_event_names *names, struct perf_attr *attr,
					const struct perf_tracepoints *tracepoints,
					struct trace *trace)
{
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	struct bytes pmu = BYTES_LITERAL("");
	if (attr->source == PERF_SOURCE_TRACEPOINT)
		attr->tracepoint = map_find_id(&tracepoints->index_of_id, attr->config);
	if (attr->name && *attr->name)
		pmu = append_recorded_name(&name, bytes_of_string(attr->name));
	else if (attr->tracepoint != NO_ID)
		buffer_append_string(&name, tracepoints->list.items[attr->tracepoint].name);
	else
		append_name_from_config(&name, attr);

	struct event_type type = {.sampled = true};
	bool is_counted_by_kernel =
		attr->source == PERF_SOURCE_SOFTWARE || attr->source == PERF_SOURCE_TRACEPOINT;
	type.is_precise = is_counted_by_kernel ? !perf_attr_is_clock(attr) : attr->is_precise;
	if (attr->fixed_period || attr->sample_type & (PERF_HAS_PERIOD | PERF_HAS_READ))
		TRY(set_quantity(trace, attr, buffer_bytes(&name), &type));

	// One name on several PMUs is one event, but a counter recorded twice must not add up.
	uint64_t *uses, counter = hash_bytes(pmu, hash_pair(attr->source, attr->config));
	TRY(map_slot(&names->uses, hash_bytes(buffer_bytes(&name), counter), &uses));
	if (++*uses > 1)
		buffer_printf(&name, "#%" PRIu64, *uses);
	TRY(buffer_check(&name));
	type.name = buffer_string(&name);
	counter_type_classify(&type);
	return trace_add_type(trace, type, &attr->type);
}

struct symfold_error *perf_name_events(struct perf_event_names *names, struct perf_attrs *attrs,
				       const struct perf_tracepoints *tracepoints,
				       struct trace *trace)
{
	for (; names->named_count < attrs->list.count; names->named_count++) {
		struct perf_attr *attr = &attrs->list.items[names->named_count];
		TRY(name_event(names, attr, tracepoints, trace));
		trace->records_wakers |=
			attr->tracepoint != NO_ID && attr->fixed_period == 1 &&
			attr->sample_type & PERF_HAS_RAW &&
			tracepoints->list.items[attr->tracepoint].role == PERF_SCHED_WAKING;
	}
	return NULL;
}

// As much of an attr as its name tells.
static struct perf_attr attr_of_name(struct bytes name)
{
	struct bytes modifiers = name, counter = text_split(&modifiers, ':');
	struct bytes stem = text_split(&counter, '/');
	for (size_t i = 0; i < ARRAY_LENGTH(software_names); i++) {
		if (bytes_is(stem, software_names[i]))
			return (struct perf_attr){.source = PERF_SOURCE_SOFTWARE, .config = i};
	}
	for (size_t i = 0; i < modifiers.size; i++) {
		if (!strchr("ukhpPGHISDWeb", modifiers.data[i]))
			return (struct perf_attr){.source = PERF_SOURCE_TRACEPOINT};
	}
	return (struct perf_attr){.source = PERF_SOURCE_HARDWARE};
}

struct symfold_error *perf_add_printed_event(struct trace *trace, struct bytes printed,
					     bool has_period, uint32_t *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	if (!printed.size)
		printed = bytes_of_string(has_period ? "period" : "samples");
	append_recorded_name(&name, printed);
	TRY(buffer_check(&name));
	struct event_type type = {buffer_string(&name), .sampled = true};
	struct perf_attr attr = attr_of_name(buffer_bytes(&name));
	if (has_period)
		TRY(set_quantity(trace, &attr, buffer_bytes(&name), &type));
	counter_type_classify(&type);
	return trace_add_type(trace, type, out);
}
