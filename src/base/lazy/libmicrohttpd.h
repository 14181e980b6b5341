// libmicrohttpd, loaded on first use.
#ifndef SYMFOLD_BASE_LAZY_LIBMICROHTTPD_H
#define SYMFOLD_BASE_LAZY_LIBMICROHTTPD_H

#include <microhttpd.h>

#include "base/lazy/library.h"

#define LIBMICROHTTPD_FUNCTIONS(F)                                                                 \
	F(MHD_add_response_header)                                                                 \
	F(MHD_create_response_from_buffer)                                                         \
	F(MHD_create_response_from_fd64)                                                           \
	F(MHD_destroy_response)                                                                    \
	F(MHD_get_connection_info)                                                                 \
	F(MHD_get_connection_values_n)                                                             \
	F(MHD_lookup_connection_value)                                                             \
	F(MHD_queue_response)                                                                      \
	F(MHD_start_daemon)                                                                        \
	F(MHD_stop_daemon)

DECLARE_LAZY_LIBRARY(libmicrohttpd, LIBMICROHTTPD_FUNCTIONS)

#endif
