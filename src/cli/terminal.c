#include "cli/terminal.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"

enum { FIRST_PROGRESS_MS = 1000, PROGRESS_EVERY_MS = 100, BAR_CELLS = 24 };

#define BOLD_CYAN "1;36"
#define BOLD_YELLOW "1;33"
#define BOLD_RED "1;31"

static struct {
	bool quiet, shows_progress;
	int64_t next_progress_ms;
} terminal;

static bool is_capable(void)
{
	return isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "", "dumb");
}

void terminal_clear_progress(void)
{
	if (terminal.shows_progress)
		fputs("\r\033[K", stderr);
	terminal.shows_progress = false;
}

static void print_labelled(const char *label, const char *colour, const char *text)
{
	terminal_clear_progress();
	if (is_capable() && !*(getenv("NO_COLOR") ?: ""))
		fprintf(stderr, "symfold: \033[%sm%s:\033[m %s\n", colour, label, text);
	else
		fprintf(stderr, "symfold: %s: %s\n", label, text);
}

static void print_message(void *context, enum message_level level, const char *text)
{
	if (level == MESSAGE_WARNING)
		print_labelled("warning", BOLD_YELLOW, text);
	else if (!terminal.quiet)
		print_labelled("note", BOLD_CYAN, text);
}

// Errors quote arguments, and a server's URL may have been typed where a file belongs.
static void append_without_secrets(struct buffer *out, struct bytes line)
{
	for (const uint8_t *scheme_end;
	     line.size && (scheme_end = memmem(line.data, line.size, "://", 3));) {
		size_t start = (size_t)(scheme_end - line.data) + 3;
		bool is_s3 = bytes_ends_with(bytes_head(line, start), "s3://");
		text_append_clean(out, bytes_head(line, start));
		line = bytes_skip(line, start);
		struct bytes url = bytes_head(line, bytes_find(line, ' '));
		url = bytes_without_suffix(url, ":");
		line = bytes_skip(line, url.size);
		for (; bytes_find(url, '@') < url.size; buffer_append_string(out, "...@"))
			text_split(&url, '@');
		size_t shown =
			MIN_OF(bytes_find(url, '?'), is_s3 ? url.size : bytes_find(url, '/'));
		text_append_clean(out, bytes_head(url, shown));
		buffer_append_string(out, shown < url.size ? "/..." : "");
	}
	text_append_clean(out, line);
}

void terminal_print_error(const struct symfold_error *err)
{
	// A message may point at a fault from a line of its own.
	SCOPED_VALUE(buffer_deinit) struct buffer clean = {0};
	for (struct bytes lines = bytes_of_string(error_message(err)); lines.size;) {
		append_without_secrets(&clean, text_split(&lines, '\n'));
		buffer_append_string(&clean, lines.size ? "\n  " : "");
	}
	print_labelled("error", BOLD_RED, clean.failed ? "out of memory" : buffer_string(&clean));
}

static void print_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
	int64_t now = clock_steady_ms();
	if (now < terminal.next_progress_ms)
		return;
	terminal.next_progress_ms = now + PROGRESS_EVERY_MS;
	terminal.shows_progress = true;
	if (!total) {
		fprintf(stderr, "\r\033[K%s %c", stage, "|/-\\"[now / PROGRESS_EVERY_MS % 4]);
		return;
	}
	double share = (double)MIN_OF(done, total) / (double)total;
	char bar[BAR_CELLS + 1] = "";
	memset(bar, '#', (size_t)(share * BAR_CELLS));
	fprintf(stderr, "\r\033[K%s [%-*s] %3.0f%%", stage, BAR_CELLS, bar, 100 * share);
}

void terminal_attach(struct monitor *monitor, bool quiet)
{
	terminal.quiet = quiet;
	terminal.next_progress_ms = clock_steady_ms() + FIRST_PROGRESS_MS;
	monitor->message = print_message;
	monitor->progress = !quiet && is_capable() ? print_progress : NULL;
}
