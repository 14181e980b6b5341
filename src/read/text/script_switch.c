#include "read/text/script_switch.h"

#include "base/text.h"

// What follows the first `mark`; `data` is NULL if there is none.
static struct bytes after(struct bytes text, const char *mark)
{
	const uint8_t *found = text.size ? memmem(text.data, text.size, mark, strlen(mark)) : NULL;
	return found ? bytes_skip(text, (size_t)(found - text.data) + strlen(mark))
		     : (struct bytes){0};
}

static bool leading_id(struct bytes text, uint32_t *out)
{
	struct bytes word = text_trim(text);
	word = text_split(&word, ' ');
	uint64_t id = NO_ID;
	bool sound = bytes_is(word, "-1") || (text_parse_decimal(word, &id) && id < NO_ID);
	*out = (uint32_t)id;
	return sound;
}

// The kernel spells a thread `comm=NAME pid=7 prio=120`, and perf's plugin `NAME:7 [120]`.
static bool find_tid(struct bytes text, uint32_t *out)
{
	if (leading_id(after(text, "pid="), out))
		return true;
	for (struct bytes rest = after(text, ":"); rest.data; rest = after(rest, ":")) {
		if (leading_id(rest, out) && bytes_starts_with(after(rest, " "), "["))
			return true;
	}
	return false;
}

static struct symfold_error *take_sched_switch(struct perf_switches *switches, struct bytes text,
					       struct event *event, struct event_sink *sink)
{
	struct bytes next = after(text, " ==> ");
	struct bytes previous = bytes_head(text, text.size - next.size - strlen(" ==> "));
	uint32_t old_tid, new_tid;
	if (!next.data || !find_tid(previous, &old_tid) || !find_tid(next, &new_tid))
		return perf_switches_take_stack(event, sink);
	size_t state = previous.size;
	while (state && previous.data[state - 1] != ' ' && previous.data[state - 1] != '=')
		state--;
	char letter = state < previous.size ? (char)previous.data[state] : 'R';
	return perf_switches_take_switch(switches, old_tid, new_tid, letter, event, sink);
}

// `PERF_RECORD_SWITCH_CPU_WIDE OUT preempt  next pid/tid:  7/8`
static struct symfold_error *take_record(struct perf_switches *switches, struct bytes text,
					 struct event *event, struct event_sink *sink)
{
	struct bytes other = after(text, "pid/tid:");
	uint32_t ids[2];
	bool has_other = leading_id(text_split(&other, '/'), &ids[0]) && leading_id(other, &ids[1]);
	ids[0] = has_other ? htole32(ids[0]) : 0;
	ids[1] = has_other ? htole32(ids[1]) : 0;
	struct perf_record record = {
		.type = has_other ? PERF_SWITCH_CPU_WIDE : PERF_SWITCH,
		.misc = (bytes_starts_with(text, "OUT") ? PERF_MISC_SWITCH_OUT : 0) |
			(after(text, "preempt").data ? PERF_MISC_SWITCH_PREEMPTED : 0),
		.body = bytes_of(ids, sizeof(ids)),
	};
	return perf_switches_take_record(switches, record, event, sink);
}

// The software event that counts context switches, with or without modifiers and terms.
static bool counts_switches(struct bytes name)
{
	name = bytes_head(name, MIN_OF(bytes_find(name, ':'), bytes_find(name, '/')));
	return bytes_is(name, "context-switches") || bytes_is(name, "cs");
}

static bool handles_interrupts(const char *function)
{
	static const char *const parts[] = {"sysvec_",	      "_interrupt",  "do_IRQ",
					    "handle_irq",     "do_softirq",  "handle_softirqs",
					    "hrtimer_wakeup", "irq_work_run"};
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
		if (strstr(function, parts[i]))
			return !strstr(function, "interruptible");
	}
	return false;
}

// The text lacks the flag that tells an interrupt, so only the names of the kernel's frames can.
static enum waker find_waker(const struct trace *trace, const struct event *event)
{
	if (!event->tid)
		return WAKER_INTERRUPT;
	enum waker waker = WAKER_UNKNOWN;
	for (uint32_t i = 0; event->stack.named_frames && i < event->stack.depth; i++) {
		const struct named_frame *frame =
			&trace->frames.items[event->stack.named_frames[i]];
		bool in_kernel = frame->in_kernel ||
				 (frame->module != NO_ID &&
				  trace->modules.items[frame->module].kind == MODULE_KERNEL);
		if (!in_kernel || !frame->function)
			continue;
		if (handles_interrupts(string_pool_text(&trace->strings, frame->function)))
			return WAKER_INTERRUPT;
		waker = WAKER_THREAD;
	}
	return waker;
}

struct symfold_error *script_switch_take(struct perf_switches *switches, const struct trace *trace,
					 const struct script_header *header, struct event *event,
					 struct event_sink *sink)
{
	if (!(sink->kinds & PERF_SCHEDULING_KINDS))
		return NULL;
	if (bytes_starts_with(header->event, "PERF_RECORD_SWITCH"))
		return take_record(switches, header->details, event, sink);
	if (bytes_is(header->event, "sched:sched_switch"))
		return take_sched_switch(switches, header->details, event, sink);
	if (counts_switches(header->event))
		return perf_switches_take_stack(event, sink);
	bool is_waking = bytes_is(header->event, "sched:sched_waking");
	uint32_t tid;
	if ((is_waking || bytes_starts_with(header->event, "sched:sched_wakeup")) &&
	    find_tid(header->details, &tid))
		return perf_switches_take_wakeup(switches, tid, is_waking, find_waker(trace, event),
						 event, sink);
	return NULL;
}
