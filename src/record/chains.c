#include "record/chains.h"

#include <sys/utsname.h>

#include "base/clock.h"
#include "profile/replay.h"
#include "read/perf/decoder.h"
#include "read/perf/linux_threads.h"
#include "record/dotnet_frames.h"
#include "record/encode.h"
#include "record/python_frames.h"

// In the body of an MMAP2.
enum { PROTECTION_OFFSET = 56 };

struct chains {
	struct record_layout layout;
	struct binaries *binaries;
	struct map *sampled_pids;
	struct trace *trace;
	struct perf_header header;
	struct perf_decoder decoder;
	struct perf_stacks stacks;
	struct replay *replay;
	struct symbolizer *symbolizer;
	struct unwinder *unwinder;
	VECTOR(struct binary *) binary_of_module;
	struct map python_arenas; // by region
	struct dotnet_frames dotnet;
	u64_vector entries; // of the chain at hand
};

void chains_destroy(struct chains *chains)
{
	if (!chains)
		return;
	unwinder_destroy(chains->unwinder);
	symbolizer_destroy(chains->symbolizer);
	replay_destroy(chains->replay);
	perf_stacks_deinit(&chains->stacks);
	perf_decoder_deinit(&chains->decoder);
	perf_header_deinit(&chains->header);
	trace_destroy(chains->trace);
	vector_deinit(&chains->binary_of_module);
	map_deinit(&chains->python_arenas);
	dotnet_frames_deinit(&chains->dotnet);
	vector_deinit(&chains->entries);
	free(chains);
}

static struct symfold_error *load_rules(void *context, const struct trace *trace, uint32_t id,
					const struct index_info **out)
{
	struct chains *chains = context;
	struct module *module = &chains->trace->modules.items[id];
	struct binary *binary =
		id < chains->binary_of_module.count ? chains->binary_of_module.items[id] : NULL;
	struct identity kept =
		binary ? binaries_keep(chains->binaries, binary) : (struct identity){0};
	if (kept.kind && !module->id.kind) {
		module->id = kept;
		module->id.name = "";
		module->id_is_of_path = false;
	}
	return symbolizer_load_unwind_rules(chains->symbolizer, trace, id, out);
}

// It is asked about each address that is in no binary with unwind rules.
static struct symfold_error *find_generated_rule(void *context, uint32_t space, uint64_t address,
						 struct unwind_rule *out)
{
	struct chains *chains = context;
	const struct locations *locations = &chains->replay->locations;
	uint32_t region =
		address_space_find(&locations->spaces.items[space].code, LAYER_IMAGE, address);
	*out = map_find(&chains->python_arenas, region) ? python_trampoline_rule()
							: (struct unwind_rule){0};
	// A child may run code that its parent made, and listed.
	const struct module *module =
		&chains->trace->modules.items[locations->regions.items[region].module];
	if (module->pid) {
		TRY(map_set(chains->sampled_pids, module->pid, 0));
		TRY(dotnet_frames_find_rule(&chains->dotnet, module->pid, address, out));
	}
	return map_set(chains->sampled_pids, locations->processes->processes.items[space - 1].pid,
		       0);
}

static struct symfold_error *describe_this_machine(struct chains *chains)
{
	struct trace *trace = chains->trace;
	struct utsname system;
	if (uname(&system))
		return error_errno("cannot learn this machine's name");
	linux_threads_describe(trace);
	trace->architecture = SAMPLED_ARCHITECTURE;
	trace->clock.kind = RECORDER_CLOCK_MONOTONIC;
	chains->header.knows_wall_clock = true;
	chains->header.wall_clock_offset_ns =
		(uint64_t)(clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_MONOTONIC));
	return trace_keep_text(trace, bytes_of_string(system.nodename), &trace->host)
		       ?: trace_keep_text(trace, bytes_of_string(system.release),
					  &trace->os_release);
}

struct symfold_error *chains_create(const struct event_set *events,
				    const struct symbol_options *options, struct binaries *binaries,
				    struct map *sampled_pids, struct monitor *monitor,
				    struct chains **out)
{
	static const struct selection everything;
	TRY(ALLOCATE(*out, 1));
	struct chains *chains = *out;
	chains->layout = events->layout;
	chains->binaries = binaries;
	chains->sampled_pids = sampled_pids;
	TRY(trace_create("the recording", monitor, &chains->trace));
	chains->header.trace = chains->header.modules.trace = chains->trace;
	TRY(describe_this_machine(chains));
	// The events have one layout, so the first can stand for all.
	const struct perf_event_attr *attr = &events->list.items[0].attr;
	TRY(perf_attrs_add(&chains->header.attrs, bytes_of(attr, attr->size), BYTES_LITERAL("")));

	struct replay_options following = {.selection = &everything,
					   .code_kinds = EVENT_BIT(EVENT_IMAGE)};
	TRY(replay_create(chains->trace, following, &chains->replay));
	chains->decoder = (struct perf_decoder){
		.trace = chains->trace, .header = &chains->header, .sink = &chains->replay->sink};

	// Samples pile up while rules load, so that must never wait for a server.
	struct symbol_options local = *options;
	local.offline = true;
	local.no_symbols = local.store = false;
	local.origin = CACHE_ORIGIN_RECORD;
	TRY(symbolizer_create(&local, monitor, &chains->symbolizer));
	struct rule_source source = {
		.load = load_rules, .find_generated = find_generated_rule, .context = chains};
	return unwinder_create(chains->trace, source, &chains->unwinder);
}

static struct symfold_error *find_space(struct chains *chains, uint32_t pid, uint32_t *out)
{
	TRY(process_table_process(&chains->replay->processes, pid, out));
	*out = space_of_process(*out);
	return locations_add_spaces(&chains->replay->locations);
}

static struct symfold_error *note_mapping(struct chains *chains, struct perf_record record,
					  struct binary *binary)
{
	const struct locations *locations = &chains->replay->locations;
	struct perf_map map;
	uint32_t space;
	if (!perf_parse_map(record, &map) || map.mode != PERF_MODE_USER)
		return NULL;
	TRY(find_space(chains, map.pid, &space));
	uint32_t region =
		address_space_find(&locations->spaces.items[space].code, LAYER_IMAGE, map.start);
	if (region == NO_ID)
		return NULL;
	uint32_t module = locations->regions.items[region].module;
	if (chains->trace->modules.items[module].form == FORM_ANONYMOUS) {
		uint32_t protection = load_le32(record.body.data + PROTECTION_OFFSET);
		return python_is_arena(locations, space, map.size, protection)
			       ? map_set(&chains->python_arenas, region, 0)
			       : NULL;
	}
	if (chains->trace->architecture == ARCHITECTURE_X86_64 &&
	    bytes_ends_with(map.path, "/libcoreclr.so"))
		TRY(dotnet_frames_add_process(&chains->dotnet, map.pid));
	TRY(vector_resize(&chains->binary_of_module, chains->trace->modules.count));
	if (binary)
		chains->binary_of_module.items[module] = binary;
	return NULL;
}

struct symfold_error *chains_follow(struct chains *chains, struct perf_record record,
				    struct binary *binary)
{
	if (record.type != PERF_MMAP2 && record.type != PERF_COMM && record.type != PERF_FORK &&
	    record.type != PERF_EXIT)
		return NULL;
	TRY(perf_decoder_take(&chains->decoder, &record));
	return record.type == PERF_MMAP2 ? note_mapping(chains, record, binary) : NULL;
}

// Readers take every user address after the first for a return address, and look up the byte
// before it. The unwinder gives that byte.
static struct symfold_error *list_entries(struct chains *chains, const struct event_stack *stack,
					  enum truncation truncation, size_t room)
{
	u64_vector *entries = &chains->entries;
	entries->count = 0;
	TRY(vector_reserve(entries, stack->depth + 2 + TRUNCATION_COUNT));
	size_t depth = MIN_OF(stack->depth, room - 2 - TRUNCATION_COUNT);
	for (size_t i = 0; i < depth; i++) {
		if (i == 0 || i == stack->kernel_depth)
			entries->items[entries->count++] =
				i < stack->kernel_depth ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
		entries->items[entries->count++] =
			stack->addresses[i] + (i > stack->kernel_depth && !stack->user_returns);
	}
	// See read/perf/unwound.h.
	for (unsigned marks = depth < stack->depth ? TRUNCATION_STACK_SIZE : truncation; marks;
	     marks--)
		entries->items[entries->count++] = PERF_CONTEXT_USER;
	return NULL;
}

struct symfold_error *chains_encode_sample(struct chains *chains, struct perf_record record,
					   struct buffer *out)
{
	const struct perf_attr *attr = chains->header.attrs.list.items;
	struct perf_sample sample;
	if (!perf_parse_sample(attr, &record, &sample))
		return error_create(ERROR_DAMAGED, "the kernel gave a sample of an unknown form");
	struct unwound unwound = {0};
	TRY(perf_stacks_build(&chains->stacks, attr, &sample, chains->trace->architecture,
			      &unwound.stack));
	if (unwound.stack.context) {
		const struct locations *locations = &chains->replay->locations;
		struct event_stack saved = unwound.stack;
		uint32_t space;
		TRY(find_space(chains, sample.origin.pid, &space));
		struct unwind_space code = {.id = space,
					    .code = &locations->spaces.items[space].code,
					    .regions = &locations->regions,
					    .generated_version = 1};
		TRY(unwinder_unwind(chains->unwinder, code, &saved, &unwound));
	}

	size_t head_bytes = layout_chain_offset(chains->layout);
	size_t raw_bytes = chains->layout.has_raw ? 4 + sample.raw.size : 0;
	TRY(list_entries(chains, &unwound.stack, unwound.truncation,
			 (LARGEST_RECORD_BYTES - head_bytes - raw_bytes) / 8 - 1));
	size_t start = encode_record_begin(out, PERF_SAMPLE, record.misc);
	buffer_append(out, bytes_head(record.body, head_bytes - PERF_RECORD_HEADER_BYTES));
	encode_u64(out, chains->entries.count);
	buffer_append(out, bytes_of(chains->entries.items, 8 * chains->entries.count));
	if (raw_bytes) {
		encode_u32(out, (uint32_t)sample.raw.size);
		buffer_append(out, sample.raw);
	}
	encode_record_end(out, start);
	return buffer_check(out);
}
