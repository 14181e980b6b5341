#include "base/display.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "base/text.h"

// No table is readable in fewer columns than the least.
enum { LEAST_COLUMNS = 40, MOST_COLUMNS = 100000 };

// Our text is UTF-8 whatever the user's locale is. This is set once, and never freed.
static locale_t utf8_locale;

static void load_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

static size_t width_of_character(struct bytes character)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_utf8_locale);
	locale_t previous = uselocale(utf8_locale);
	wchar_t point = L'?';
	mbrtowc(&point, (const char *)character.data, character.size, &(mbstate_t){0});
	int width = wcwidth(point);
	uselocale(previous);
	return width < 0 ? 1 : (size_t)width;
}

// Gives the size of the longest start that fits in `*room`, and takes its width off that.
static size_t fill(struct bytes text, size_t *room)
{
	size_t at = 0, left = *room;
	while (at < text.size) {
		size_t size = 1, width = 1;
		if (text.data[at] >= 0x80) {
			size = text_character_length(bytes_skip(text, at));
			width = width_of_character(bytes_of(text.data + at, size));
		}
		if (width > left)
			break;
		left -= width;
		at += size;
	}
	*room = left;
	return at;
}

size_t display_width(struct bytes text)
{
	size_t room = SIZE_MAX;
	fill(text, &room);
	return SIZE_MAX - room;
}

struct bytes display_head(struct bytes text, size_t width)
{
	return bytes_head(text, fill(text, &width));
}

struct bytes display_wrap(struct bytes *rest, size_t width, bool splits_words)
{
	struct bytes text = *rest;
	size_t size = display_head(text, width).size;
	if (size < text.size) {
		size_t blank = size;
		while (blank && text.data[blank] != ' ')
			blank--;
		if (blank)
			size = blank;
		else if (splits_words)
			size = size ?: text_character_length(text);
		else
			size += bytes_find(bytes_skip(text, size), ' ');
	}
	*rest = bytes_skip(text, size);
	while (bytes_starts_with(*rest, " "))
		*rest = bytes_skip(*rest, 1);
	return bytes_head(text, size);
}

size_t display_columns(int fd)
{
	uint64_t columns;
	if (!text_parse_decimal(bytes_of_string(getenv("COLUMNS") ?: ""), &columns)) {
		struct winsize size;
		columns = ioctl(fd, TIOCGWINSZ, &size) ? 0 : size.ws_col;
	}
	return columns ? MIN_OF(MAX_OF(columns, LEAST_COLUMNS), MOST_COLUMNS) : 0;
}
