#include "base/held_monitor.h"

static void take_message(void *context, enum message_level level, const char *text)
{
	struct held_monitor *held = context;
	if (!held->is_released) {
		buffer_append_char(&held->messages, (char)level);
		buffer_append(&held->messages, bytes_of(text, strlen(text) + 1));
	} else if (held->parent && held->parent->message) {
		held->parent->message(held->parent->context, level, text);
	}
}

static void take_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
	struct held_monitor *held = context;
	if (*held->is_abandoned || (held->parent && held->parent->cancelled))
		held->monitor.cancelled = true;
}

void held_monitor_init(struct held_monitor *held, struct monitor *parent,
		       const atomic_bool *is_abandoned)
{
	*held = (struct held_monitor){
		.monitor = {.message = take_message, .progress = take_progress, .context = held},
		.parent = parent,
		.is_abandoned = is_abandoned,
	};
}

void held_monitor_deinit(struct held_monitor *held)
{
	buffer_deinit(&held->messages);
}

struct symfold_error *held_monitor_release(struct held_monitor *held)
{
	TRY(buffer_check(&held->messages));
	held->is_released = true;
	for (size_t at = 0; at < buffer_size(&held->messages);) {
		const char *message = buffer_string(&held->messages) + at;
		take_message(held, (enum message_level)message[0], message + 1);
		at += 1 + strlen(message + 1) + 1;
	}
	return NULL;
}
