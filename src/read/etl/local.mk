core_sources += \
	src/read/etl/catalog.c \
	src/read/etl/catalog.h \
	src/read/etl/decoded_buffer.c \
	src/read/etl/decoded_buffer.h \
	src/read/etl/describe_event_info.c \
	src/read/etl/describe_manifest.c \
	src/read/etl/describe_system.c \
	src/read/etl/describe_tracelogging.c \
	src/read/etl/description.h \
	src/read/etl/etl.c \
	src/read/etl/etl.h \
	src/read/etl/fragments.c \
	src/read/etl/fragments.h \
	src/read/etl/images.c \
	src/read/etl/images.h \
	src/read/etl/log_header.c \
	src/read/etl/log_header.h \
	src/read/etl/merge.c \
	src/read/etl/merge.h \
	src/read/etl/record.c \
	src/read/etl/record.h \
	src/read/etl/sample_sums.c \
	src/read/etl/sample_sums.h \
	src/read/etl/samplers.c \
	src/read/etl/samplers.h \
	src/read/etl/schema.c \
	src/read/etl/schema.h \
	src/read/etl/session.c \
	src/read/etl/session.h \
	src/read/etl/spool.c \
	src/read/etl/spool.h \
	src/read/etl/stack_walk.h \
	src/read/etl/stacks.c \
	src/read/etl/stacks.h \
	src/read/etl/survey.c \
	src/read/etl/survey.h \
	src/read/etl/switches.c \
	src/read/etl/switches.h \
	src/read/etl/tasks.c \
	src/read/etl/tasks.h \
	src/read/etl/translator.c \
	src/read/etl/translator.h \
	src/read/etl/value.c \
	src/read/etl/value.h \
	src/read/etl/xpress.c \
	src/read/etl/xpress.h

unit_tests += \
	tests/unit/xpress_test

fuzz_targets += \
	tests/fuzz/etl \
	tests/fuzz/xpress
