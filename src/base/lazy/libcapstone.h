// capstone, loaded on first use.
#ifndef SYMFOLD_BASE_LAZY_LIBCAPSTONE_H
#define SYMFOLD_BASE_LAZY_LIBCAPSTONE_H

#include <capstone/capstone.h>

#include "base/lazy/library.h"

#define LIBCAPSTONE_FUNCTIONS(F)                                                                   \
	F(cs_close)                                                                                \
	F(cs_disasm)                                                                               \
	F(cs_free)                                                                                 \
	F(cs_open)

DECLARE_LAZY_LIBRARY(libcapstone, LIBCAPSTONE_FUNCTIONS)

#endif
