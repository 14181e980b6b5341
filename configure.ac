AC_PREREQ([2.69])
AC_INIT([symfold], [0.1.0])
AC_CONFIG_SRCDIR([src/base/error.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])
AC_CHECK_TOOL([OBJDUMP], [objdump], [objdump])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing; install pkg-config])])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

SYMFOLD_REQUIRE([libelf], [libelf-dev], [elfutils-libelf-devel])
SYMFOLD_REQUIRE([nettle], [nettle-dev], [nettle-devel])
SYMFOLD_REQUIRE([inih], [libinih-dev], [inih-devel])
SYMFOLD_REQUIRE([libdeflate], [libdeflate-dev], [libdeflate-devel], [libdeflate.h], [deflate])
SYMFOLD_REQUIRE([zlib], [zlib1g-dev], [zlib-devel])
SYMFOLD_REQUIRE([libzstd], [libzstd-dev], [libzstd-devel])
SYMFOLD_REQUIRE([liblzma], [liblzma-dev], [xz-devel])
SYMFOLD_REQUIRE([libmspack], [libmspack-dev], [libmspack-devel])
SYMFOLD_REQUIRE([expat], [libexpat1-dev], [expat-devel])
SYMFOLD_REQUIRE([yajl], [libyajl-dev], [yajl-devel])
SYMFOLD_REQUIRE([libpcre2-8], [libpcre2-dev], [pcre2-devel])
SYMFOLD_REQUIRE([libxxhash], [libxxhash-dev], [xxhash-devel])
SYMFOLD_REQUIRE([zydis], [libzydis-dev], [zydis-devel], [Zydis/Zydis.h], [Zydis])
SYMFOLD_REQUIRE_LAZY([libcurl], [libcurl], [libcurl4-openssl-dev], [libcurl-devel])
SYMFOLD_REQUIRE_LAZY([libzip], [libzip], [libzip-dev], [libzip-devel])
SYMFOLD_REQUIRE_LAZY([libmicrohttpd], [libmicrohttpd], [libmicrohttpd-dev], [libmicrohttpd-devel])
SYMFOLD_REQUIRE_LAZY([libcapstone], [capstone], [libcapstone-dev], [capstone-devel])
AC_SEARCH_LIBS([dlopen], [dl])
SYMFOLD_REQUIRE_LIBIBERTY
SYMFOLD_REQUIRE_LIBDWARF
SYMFOLD_REPORT_MISSING

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])
AC_ARG_ENABLE([fuzzers],
	[AS_HELP_STRING([--enable-fuzzers], [add `make fuzzers`; needs clang and libFuzzer])])
AM_CONDITIONAL([FUZZERS], [test "$enable_fuzzers" = yes])

AC_ARG_WITH([zshcompletiondir],
	[AS_HELP_STRING([--with-zshcompletiondir=DIR], [where zsh looks for completions])],
	[], [with_zshcompletiondir='${datadir}/zsh/site-functions'])
AC_SUBST([zshcompletiondir], [$with_zshcompletiondir])

AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile symfold.pc:src/api/symfold.pc.in])
AC_OUTPUT
