// Shared libraries that are loaded on first use. The dynamic linker takes about 7 ms for libcurl,
// libmicrohttpd, libzip and the thirty libraries behind them, and most runs call none of those.
// A small library costs under 0.1 ms, so it is linked as usual.
//
// Each has a header in this folder that lists the functions in use. After
// `TRY(libzip_load())`, `libzip.zip_close(zip)` calls one, with the type that its own header gives.
#ifndef SYMFOLD_BASE_LAZY_LIBRARY_H
#define SYMFOLD_BASE_LAZY_LIBRARY_H

#include "base/error.h"

#define LAZY_POINTER(function) __typeof__(function) *function;

// Any thread may call `name_load`, any number of times. If the library or one of the functions
// is missing, it gives ERROR_UNSUPPORTED. A library is never unloaded.
#define DECLARE_LAZY_LIBRARY(name, FUNCTIONS)                                                      \
	extern struct name {                                                                       \
		FUNCTIONS(LAZY_POINTER)                                                            \
	} name;                                                                                    \
	MUST_USE struct symfold_error *name##_load(void);

#endif
