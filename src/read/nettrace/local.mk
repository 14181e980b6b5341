core_sources += \
	src/read/nettrace/container.c \
	src/read/nettrace/container.h \
	src/read/nettrace/event_header.c \
	src/read/nettrace/event_header.h \
	src/read/nettrace/field_types.c \
	src/read/nettrace/field_types.h \
	src/read/nettrace/field_values.c \
	src/read/nettrace/metadata.c \
	src/read/nettrace/metadata.h \
	src/read/nettrace/nettrace.c \
	src/read/nettrace/nettrace.h \
	src/read/nettrace/record_queue.c \
	src/read/nettrace/record_queue.h \
	src/read/nettrace/stack_store.c \
	src/read/nettrace/stack_store.h \
	src/read/nettrace/thread_time.c \
	src/read/nettrace/thread_time.h \
	src/read/nettrace/translator.c \
	src/read/nettrace/translator.h \
	src/read/nettrace/universal.c \
	src/read/nettrace/universal.h \
	src/read/nettrace/writer_threads.c \
	src/read/nettrace/writer_threads.h

fuzz_targets += \
	tests/fuzz/nettrace \
	tests/fuzz/runtime_reports
