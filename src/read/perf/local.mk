core_sources += \
	src/read/perf/attr.c \
	src/read/perf/attr.h \
	src/read/perf/decoder.c \
	src/read/perf/decoder.h \
	src/read/perf/event_name.c \
	src/read/perf/event_name.h \
	src/read/perf/fields.c \
	src/read/perf/fields.h \
	src/read/perf/format.h \
	src/read/perf/header.c \
	src/read/perf/header.h \
	src/read/perf/linux_threads.h \
	src/read/perf/modules.c \
	src/read/perf/modules.h \
	src/read/perf/moved_code.c \
	src/read/perf/moved_code.h \
	src/read/perf/perf_data.c \
	src/read/perf/perf_data.h \
	src/read/perf/queue.c \
	src/read/perf/queue.h \
	src/read/perf/record.c \
	src/read/perf/record.h \
	src/read/perf/scanner.c \
	src/read/perf/scanner.h \
	src/read/perf/simpleperf_files.c \
	src/read/perf/simpleperf_files.h \
	src/read/perf/stack.c \
	src/read/perf/stack.h \
	src/read/perf/switches.c \
	src/read/perf/switches.h \
	src/read/perf/tracepoint.c \
	src/read/perf/tracepoint.h \
	src/read/perf/unpacker.c \
	src/read/perf/unpacker.h \
	src/read/perf/unwound.h

fuzz_targets += \
	tests/fuzz/perf_data
