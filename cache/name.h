// Untrusted file names, made fit to be one component of a path or URL.
#ifndef SYMFOLD_CACHE_NAME_H
#define SYMFOLD_CACHE_NAME_H

#include "base/buffer.h"

// The last component of `path`, which may be NULL. Empty if that is `.` or `..`, holds a
// control character, or is longer than a file's name can be.
struct bytes name_of_path(const char *path);
void name_append_lower(struct buffer *buffer, struct bytes name);
// Percent-encodes, in upper case, all but letters, digits, `-._~` and those in `kept`.
void name_append_encoded(struct buffer *buffer, struct bytes name, const char *kept);
// Leaves a malformed escape as it is.
void name_append_decoded(struct buffer *buffer, struct bytes encoded);

#endif
