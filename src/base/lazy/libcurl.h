// libcurl, loaded on first use.
#ifndef SYMFOLD_BASE_LAZY_LIBCURL_H
#define SYMFOLD_BASE_LAZY_LIBCURL_H

#include <curl/curl.h>

#include "base/lazy/library.h"

// These are also macros that call the linked functions.
#undef curl_easy_getinfo
#undef curl_easy_setopt

#define LIBCURL_FUNCTIONS(F)                                                                       \
	F(curl_easy_cleanup)                                                                       \
	F(curl_easy_getinfo)                                                                       \
	F(curl_easy_init)                                                                          \
	F(curl_easy_perform)                                                                       \
	F(curl_easy_reset)                                                                         \
	F(curl_easy_setopt)                                                                        \
	F(curl_easy_strerror)                                                                      \
	F(curl_free)                                                                               \
	F(curl_global_cleanup)                                                                     \
	F(curl_global_init)                                                                        \
	F(curl_slist_append)                                                                       \
	F(curl_slist_free_all)                                                                     \
	F(curl_url)                                                                                \
	F(curl_url_cleanup)                                                                        \
	F(curl_url_get)                                                                            \
	F(curl_url_set)

DECLARE_LAZY_LIBRARY(libcurl, LIBCURL_FUNCTIONS)

static inline void curl_url_cleanup_scoped(CURLU **url)
{
	libcurl.curl_url_cleanup(*url);
}

static inline void curl_free_scoped(char **text)
{
	libcurl.curl_free(*text);
}

static inline void curl_slist_free_all_scoped(struct curl_slist **list)
{
	libcurl.curl_slist_free_all(*list);
}

#endif
