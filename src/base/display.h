// How much room text takes in a terminal or a monospaced font. A character of Chinese, Japanese
// or Korean takes two columns, and a combining accent none. All text must be clean UTF-8.
#ifndef SYMFOLD_BASE_DISPLAY_H
#define SYMFOLD_BASE_DISPLAY_H

#include "base/bytes.h"

#define ELLIPSIS "…"

size_t display_width(struct bytes text);
// The longest start of `text` that takes at most `width` columns.
struct bytes display_head(struct bytes text, size_t width);
// Gives the words that fill one line, and moves `rest` past them and the blanks that follow. A
// word that is wider than the line is split, or else stays whole so that it can be copied.
struct bytes display_wrap(struct bytes *rest, size_t width, bool splits_words);

// The columns that text written to `fd` should keep to: $COLUMNS, or else the terminal's.
// It is 0 if there is no limit.
size_t display_columns(int fd);

#endif
