dnl Library checks that collect every miss, so that one run names all the packages.

dnl SYMFOLD_MISSING(LIBRARY, DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([SYMFOLD_MISSING], [
	missing_libraries="$missing_libraries $1"
	missing_debian="$missing_debian $2"
	missing_fedora="$missing_fedora $3"
])

dnl SYMFOLD_REQUIRE(MODULE, DEBIAN-PACKAGE, FEDORA-PACKAGE, [HEADER, LIBRARY])
dnl The last two are for versions that have no pkg-config file.
AC_DEFUN([SYMFOLD_REQUIRE], [
	AC_MSG_CHECKING([for $1])
	PKG_CHECK_EXISTS([$1], [
		AC_MSG_RESULT([yes])
		AS_VAR_APPEND([DEPENDENCY_CFLAGS], [" $($PKG_CONFIG --cflags $1)"])
		AS_VAR_APPEND([DEPENDENCY_LIBS], [" $($PKG_CONFIG --libs $1)"])
	], [
		AC_MSG_RESULT([no])
		m4_ifval([$4],
			[AC_CHECK_HEADER([$4], [AS_VAR_APPEND([DEPENDENCY_LIBS], [" -l$5"])],
				[SYMFOLD_MISSING([$1], [$2], [$3])])],
			[SYMFOLD_MISSING([$1], [$2], [$3])])
	])
	AC_SUBST([DEPENDENCY_CFLAGS])
	AC_SUBST([DEPENDENCY_LIBS])
])

dnl SYMFOLD_REQUIRE_LAZY(LIBRARY, MODULE, DEBIAN-PACKAGE, FEDORA-PACKAGE)
dnl For a library that is loaded on first use. Defines LIBRARY_SONAME as what a link would record.
AC_DEFUN([SYMFOLD_REQUIRE_LAZY], [
	AC_MSG_CHECKING([for $1])
	soname=
	PKG_CHECK_EXISTS([$2], [
		AS_VAR_APPEND([DEPENDENCY_CFLAGS], [" $($PKG_CONFIG --cflags $2)"])
		AS_VAR_APPEND([LAZY_LIBS], [" $($PKG_CONFIG --libs $2)"])
		saved_libs=$LIBS
		LIBS="-Wl,--no-as-needed $($PKG_CONFIG --libs $2) $LIBS"
		AC_LINK_IFELSE([AC_LANG_PROGRAM],
			[soname=$($OBJDUMP -p conftest$EXEEXT | sed -n 's/^ *NEEDED *\($1[[-.]].*\)/\1/p')])
		LIBS=$saved_libs
	])
	AC_MSG_RESULT([${soname:-no}])
	AS_IF([test -z "$soname"], [SYMFOLD_MISSING([$2], [$3], [$4])])
	AC_DEFINE_UNQUOTED(m4_toupper([$1])[_SONAME], ["$soname"], [The file to load for $1.])
	AC_SUBST([LAZY_LIBS])
])

AC_DEFUN([SYMFOLD_REQUIRE_LIBIBERTY], [
	AC_CHECK_HEADERS([libiberty/demangle.h demangle.h], [break])
	AC_CHECK_LIB([iberty], [rust_demangle_callback],
		[AS_VAR_APPEND([DEPENDENCY_LIBS], [" -liberty"])],
		[SYMFOLD_MISSING([libiberty], [libiberty-dev], [binutils-devel])])
])

dnl Only symfold-indexer links libdwarf. Version 20210528 has no pkg-config file.
AC_DEFUN([SYMFOLD_REQUIRE_LIBDWARF], [
	PKG_CHECK_MODULES([LIBDWARF], [libdwarf], [], [
		AC_CHECK_HEADERS([libdwarf/libdwarf.h], [LIBDWARF_LIBS=-ldwarf],
			[SYMFOLD_MISSING([libdwarf], [libdwarf-dev], [libdwarf-devel])])
	])
])

AC_DEFUN([SYMFOLD_REPORT_MISSING], [
	AS_IF([test -n "$missing_libraries"], [AC_MSG_ERROR([missing libraries:$missing_libraries
  Debian and Ubuntu: apt-get install$missing_debian
  Fedora: dnf install$missing_fedora])])
])
