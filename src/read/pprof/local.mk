core_sources += \
	src/read/pprof/pprof.c \
	src/read/pprof/pprof.h \
	src/read/pprof/protobuf.h \
	src/read/pprof/schema.h \
	src/read/pprof/tables.c \
	src/read/pprof/tables.h

fuzz_targets += \
	tests/fuzz/pprof
