#include "base/monitor.h"

#include "base/text.h"

__attribute__((format(printf, 3, 0))) static void
report(struct monitor *monitor, enum message_level level, const char *format, va_list arguments)
{
	if (!monitor || !monitor->message)
		return;
	SCOPED_VALUE(buffer_deinit) struct buffer raw = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer clean = {0};
	buffer_vprintf(&raw, format, arguments);
	text_append_clean(&clean, buffer_bytes(&raw));
	monitor->message(monitor->context, level,
			 raw.failed || clean.failed ? "out of memory for a message"
						    : buffer_string(&clean));
}

void monitor_note(struct monitor *monitor, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	report(monitor, MESSAGE_NOTE, format, arguments);
	va_end(arguments);
}

void monitor_warn(struct monitor *monitor, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	report(monitor, MESSAGE_WARNING, format, arguments);
	va_end(arguments);
}

struct symfold_error *monitor_progress(struct monitor *monitor, const char *stage, uint64_t done,
				       uint64_t total)
{
	if (monitor && monitor->progress)
		monitor->progress(monitor->context, stage, done, total);
	return monitor_check(monitor);
}
