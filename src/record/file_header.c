#include "record/file_header.h"

#include <sys/utsname.h>

#include "base/clock.h"
#include "config.h"
#include "read/perf/unwound.h"
#include "record/encode.h"

// They must be added in this order.
enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CLOCK_ID = 23,
	FEATURE_CLOCK_DATA = 29,
};

void file_front_deinit(struct file_front *front)
{
	buffer_deinit(&front->bytes);
	buffer_deinit(&front->table);
}

// As if the kernel had given whole chains, and no registers or stack.
static void encode_attr(struct buffer *out, const struct recorded_event *event, bool is_unfinished)
{
	struct perf_event_attr attr = event->attr;
	attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr.sample_regs_user = attr.read_format = attr.exclude_callchain_user = 0;
	attr.sample_max_stack = LARGEST_RECORD_BYTES / 8;
	attr.config1 = is_unfinished;
	attr.config2 = SAMPLED_REGISTERS ? PERF_UNWOUND_MARK : 0;
	buffer_append(out, bytes_of(&attr, attr.size));
}

static void encode_ids(struct buffer *out, const struct recorded_event *event)
{
	buffer_append(out, bytes_of(event->ids.items, 8 * event->ids.count));
}

static void encode_string(struct buffer *out, const char *text)
{
	encode_u32(out, (uint32_t)encoded_text_bytes(bytes_of_string(text)));
	encode_text(out, bytes_of_string(text));
}

static void add_attrs(struct file_front *front, const struct event_set *events)
{
	struct buffer *out = &front->bytes;
	uint64_t ids_offset = buffer_size(out);
	VECTOR_FOR_EACH(event, &events->list)
		encode_ids(out, event);
	front->header.attr_entry_size =
		events->list.items[0].attr.size + sizeof(struct file_section);
	front->header.attrs = (struct file_section){
		buffer_size(out), events->list.count * front->header.attr_entry_size};
	VECTOR_FOR_EACH(event, &events->list) {
		encode_attr(out, event, event == events->list.items);
		encode_u64(out, ids_offset);
		encode_u64(out, 8 * event->ids.count);
		ids_offset += 8 * event->ids.count;
	}
}

// Takes the bytes of `content`.
static void add_feature(struct file_front *front, enum feature feature, struct buffer *content)
{
	front->header.features[0] |= UINT64_C(1) << feature;
	encode_u64(&front->table, buffer_size(&front->bytes));
	encode_u64(&front->table, buffer_size(content));
	buffer_append(&front->bytes, buffer_bytes(content));
	front->bytes.failed |= content->failed;
	buffer_clear(content);
}

static void add_text_feature(struct file_front *front, enum feature feature, const char *text)
{
	SCOPED_VALUE(buffer_deinit) struct buffer content = {0};
	encode_string(&content, text);
	add_feature(front, feature, &content);
}

static void encode_command(struct buffer *out, char *const *command)
{
	static const char *const own_words[] = {"symfold", "record", "--"};
	uint32_t count = 0;
	while (command[count])
		count++;
	uint32_t own_count = ARRAY_LENGTH(own_words) - !count;
	encode_u32(out, own_count + count);
	for (uint32_t i = 0; i < own_count + count; i++)
		encode_string(out, i < own_count ? own_words[i] : command[i - own_count]);
}

static void encode_event_names(struct buffer *out, const struct event_set *events)
{
	encode_u32(out, (uint32_t)events->list.count);
	encode_u32(out, events->list.items[0].attr.size);
	VECTOR_FOR_EACH(event, &events->list) {
		encode_attr(out, event, false);
		encode_u32(out, (uint32_t)event->ids.count);
		encode_string(out, event->name);
		encode_ids(out, event);
	}
}

struct symfold_error *file_front_build(struct file_front *front, const struct event_set *events,
				       char *const *command)
{
	struct utsname system;
	if (uname(&system))
		return error_errno("cannot learn this machine's name");
	memcpy(front->header.magic, "PERFILE2", sizeof(front->header.magic));
	front->header.size = sizeof(front->header);
	encode_zeros(&front->bytes, sizeof(front->header));
	add_attrs(front, events);

	SCOPED_VALUE(buffer_deinit) struct buffer content = {0};
	buffer_append(&content, buffer_bytes(&events->tracing_data));
	if (buffer_size(&events->tracing_data))
		add_feature(front, FEATURE_TRACING_DATA, &content);
	add_text_feature(front, FEATURE_HOSTNAME, system.nodename);
	add_text_feature(front, FEATURE_OS_RELEASE, system.release);
	add_text_feature(front, FEATURE_VERSION, PACKAGE_STRING);
	add_text_feature(front, FEATURE_ARCH, system.machine);
	encode_u32(&content, (uint32_t)sysconf(_SC_NPROCESSORS_CONF));
	encode_u32(&content, (uint32_t)sysconf(_SC_NPROCESSORS_ONLN));
	add_feature(front, FEATURE_NRCPUS, &content);
	encode_command(&content, command);
	add_feature(front, FEATURE_CMDLINE, &content);
	encode_event_names(&content, events);
	add_feature(front, FEATURE_EVENT_DESC, &content);
	encode_u64(&content, 1); // the clock's resolution in nanoseconds
	add_feature(front, FEATURE_CLOCK_ID, &content);
	encode_u32(&content, 1); // the section's version
	encode_u32(&content, CLOCK_MONOTONIC);
	encode_u64(&content, (uint64_t)clock_now_ns(CLOCK_REALTIME));
	encode_u64(&content, (uint64_t)clock_now_ns(CLOCK_MONOTONIC));
	add_feature(front, FEATURE_CLOCK_DATA, &content);

	encode_zeros(&front->bytes, -buffer_size(&front->bytes) % 8);
	front->header.data.offset = buffer_size(&front->bytes);
	return buffer_check(&front->bytes) ?: buffer_check(&front->table);
}

uint64_t file_front_unfinished_offset(const struct file_front *front)
{
	return front->header.attrs.offset + offsetof(struct perf_event_attr, config1);
}
