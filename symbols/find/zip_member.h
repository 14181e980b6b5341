// A library that was mapped straight from a zip, as Android maps them from an APK. Such a
// member is stored without compression. libzip does not tell where a member's bytes lie, so
// this reads the zip's directory itself (APPNOTE.TXT 4.3).
#ifndef SYMFOLD_SYMBOLS_FIND_ZIP_MEMBER_H
#define SYMFOLD_SYMBOLS_FIND_ZIP_MEMBER_H

#include "base/bytes.h"

// simpleperf writes a member's path as `base.apk!/lib/arm64-v8a/libgame.so`.
#define ZIP_MEMBER_SEPARATOR "!/"

// Both borrow the zip.
struct zip_member {
	struct bytes name, content;
};

// Finds the stored member of that name or, if `name` is empty, the one that holds `offset`.
bool zip_member_find(struct bytes zip, struct bytes name, uint64_t offset, struct zip_member *out);

#endif
