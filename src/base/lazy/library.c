#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "base/lazy/libcapstone.h"
#include "base/lazy/libcurl.h"
#include "base/lazy/libmicrohttpd.h"
#include "base/lazy/libzip.h"
#include "config.h"

struct lazy_library {
	const char *soname, *purpose;
	const char *const *function_names; // ends with NULL
	void *functions;		   // a struct with a pointer for each name
	pthread_mutex_t lock;
	bool is_loaded;
};

static struct symfold_error *describe_failure(const struct lazy_library *library)
{
	return error_create(ERROR_UNSUPPORTED, "%s needs %s, which could not be loaded: %s",
			    library->purpose, library->soname, dlerror());
}

static struct symfold_error *find_functions(struct lazy_library *library)
{
	void *handle = dlopen(library->soname, RTLD_LAZY);
	if (!handle)
		return describe_failure(library);
	for (size_t i = 0; library->function_names[i]; i++) {
		void *function = dlsym(handle, library->function_names[i]);
		if (!function)
			return describe_failure(library);
		memcpy((void **)library->functions + i, &function, sizeof(function));
	}
	library->is_loaded = true;
	return NULL;
}

static struct symfold_error *load(struct lazy_library *library)
{
	pthread_mutex_lock(&library->lock);
	struct symfold_error *err = library->is_loaded ? NULL : find_functions(library);
	pthread_mutex_unlock(&library->lock);
	return err;
}

#define LAZY_NAME(function) #function,

#define DEFINE_LAZY_LIBRARY(name, FUNCTIONS, file, use)                                            \
	struct name name;                                                                          \
	struct symfold_error *name##_load(void)                                                    \
	{                                                                                          \
		static const char *const names[] = {FUNCTIONS(LAZY_NAME) NULL};                    \
		static struct lazy_library library = {                                             \
			.soname = (file),                                                          \
			.purpose = (use),                                                          \
			.function_names = names,                                                   \
			.functions = &(name),                                                      \
			.lock = PTHREAD_MUTEX_INITIALIZER,                                         \
		};                                                                                 \
		return load(&library);                                                             \
	}

// configure finds the sonames, which differ between distributions.
DEFINE_LAZY_LIBRARY(libcapstone, LIBCAPSTONE_FUNCTIONS, LIBCAPSTONE_SONAME, "arm64 code")
DEFINE_LAZY_LIBRARY(libcurl, LIBCURL_FUNCTIONS, LIBCURL_SONAME, "HTTP")
DEFINE_LAZY_LIBRARY(libmicrohttpd, LIBMICROHTTPD_FUNCTIONS, LIBMICROHTTPD_SONAME, "the viewer")
DEFINE_LAZY_LIBRARY(libzip, LIBZIP_FUNCTIONS, LIBZIP_SONAME, "a zip file")
