// Packaging tools find a program's dependencies in what it links. `make lazy-libraries.so` links
// this file, which refers to every function that is loaded on first use, for them to read. It is
// never installed. Capstone is left out, since only arm64 listings need it.
#include "base/lazy/libcurl.h"
#include "base/lazy/libmicrohttpd.h"
#include "base/lazy/libzip.h"

#define ADDRESS(function) (void (*)(void)) function,

__attribute__((used)) static void (*const functions[])(void) = {
	LIBCURL_FUNCTIONS(ADDRESS) LIBMICROHTTPD_FUNCTIONS(ADDRESS) LIBZIP_FUNCTIONS(ADDRESS)};
