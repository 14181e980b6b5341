// libzip, loaded on first use.
#ifndef SYMFOLD_BASE_LAZY_LIBZIP_H
#define SYMFOLD_BASE_LAZY_LIBZIP_H

#include <zip.h>

#include "base/lazy/library.h"

#define LIBZIP_FUNCTIONS(F)                                                                        \
	F(zip_close)                                                                               \
	F(zip_discard)                                                                             \
	F(zip_error_code_zip)                                                                      \
	F(zip_error_fini)                                                                          \
	F(zip_error_init_with_code)                                                                \
	F(zip_error_set)                                                                           \
	F(zip_error_strerror)                                                                      \
	F(zip_error_to_data)                                                                       \
	F(zip_fclose)                                                                              \
	F(zip_fdopen)                                                                              \
	F(zip_file_add)                                                                            \
	F(zip_file_get_error)                                                                      \
	F(zip_file_set_dostime)                                                                    \
	F(zip_file_set_external_attributes)                                                        \
	F(zip_fopen_index)                                                                         \
	F(zip_fread)                                                                               \
	F(zip_get_archive_comment)                                                                 \
	F(zip_get_error)                                                                           \
	F(zip_get_name)                                                                            \
	F(zip_get_num_entries)                                                                     \
	F(zip_name_locate)                                                                         \
	F(zip_open_from_source)                                                                    \
	F(zip_set_file_compression)                                                                \
	F(zip_source_buffer)                                                                       \
	F(zip_source_file)                                                                         \
	F(zip_source_free)                                                                         \
	F(zip_source_function_create)                                                              \
	F(zip_stat_index)                                                                          \
	F(zip_strerror)

DECLARE_LAZY_LIBRARY(libzip, LIBZIP_FUNCTIONS)

#endif
