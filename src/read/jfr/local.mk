core_sources += \
	src/read/jfr/chunk.c \
	src/read/jfr/chunk.h \
	src/read/jfr/collections.c \
	src/read/jfr/collections.h \
	src/read/jfr/describe.c \
	src/read/jfr/describe.h \
	src/read/jfr/encoding.c \
	src/read/jfr/encoding.h \
	src/read/jfr/java_names.c \
	src/read/jfr/java_names.h \
	src/read/jfr/jfr.c \
	src/read/jfr/jfr.h \
	src/read/jfr/jvm.c \
	src/read/jfr/jvm.h \
	src/read/jfr/metadata.c \
	src/read/jfr/metadata.h \
	src/read/jfr/samples.c \
	src/read/jfr/samples.h \
	src/read/jfr/stack_pool.c \
	src/read/jfr/stack_pool.h \
	src/read/jfr/stacks.c \
	src/read/jfr/stacks.h \
	src/read/jfr/translator.c \
	src/read/jfr/translator.h \
	src/read/jfr/value.c \
	src/read/jfr/value.h

unit_tests += \
	tests/unit/jfr_encoding_test

fuzz_targets += \
	tests/fuzz/jfr
