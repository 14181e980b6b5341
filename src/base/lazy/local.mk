core_sources += \
	src/base/lazy/libcapstone.h \
	src/base/lazy/libcurl.h \
	src/base/lazy/libmicrohttpd.h \
	src/base/lazy/library.c \
	src/base/lazy/library.h \
	src/base/lazy/libzip.h

EXTRA_DIST += src/base/lazy/linked.c
CLEANFILES += lazy-libraries.so
lazy-libraries.so: src/base/lazy/linked.c
	$(AM_V_CCLD)$(COMPILE) $(AM_LDFLAGS) $(LDFLAGS) -shared $< $(LAZY_LIBS) -o $@
