#include "base/monitor.h"

#include "base/text.h"

__attribute__((format(printf, 3, 0))) static void
report(struct monitor *monitor, enum message_level level, const char *format, va_list arguments)
{
	if (!monitor || !monitor->message)
		return;
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	buffer_vprintf(&text, format, arguments);
	text_clean(&text);
	monitor->message(monitor->context, level,
			 text.failed ? "out of memory for a message" : buffer_string(&text));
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
