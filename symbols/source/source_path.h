// The paths of source files as compilers record them, on Unix or on Windows.
#ifndef SYMFOLD_SYMBOLS_SOURCE_SOURCE_PATH_H
#define SYMFOLD_SYMBOLS_SOURCE_SOURCE_PATH_H

#include "base/buffer.h"

// Sets the empty `out` to the path with single forward slashes, without `.`, and with `..` only
// at the start of a relative path.
void source_path_normalize(struct bytes path, struct buffer *out);
// Applies a rule of --source-path, FROM=TO, and sets the empty `out`. False if the path is not
// FROM or below it. The result is never above TO. `*is_whole_out` tells that FROM is the file.
bool source_path_map(const char *rule, struct bytes path, struct buffer *out, bool *is_whole_out);

// What a file's name says that it holds.
enum source_kind {
	SOURCE_KIND_NONE,
	SOURCE_KIND_SCRIPT,   // of a language that does not compile to native code
	SOURCE_KIND_FRAGMENT, // code that a compiler or a generator puts into functions
	SOURCE_KIND_COMPILED,
};

enum source_kind source_path_kind(struct bytes path);

#endif
