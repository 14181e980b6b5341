core_sources += \
	symbols/index/builder.c \
	symbols/index/builder.h \
	symbols/index/details.c \
	symbols/index/details.h \
	symbols/index/file_parts.h \
	symbols/index/index.c \
	symbols/index/index.h \
	symbols/index/intervals.c \
	symbols/index/intervals.h \
	symbols/index/job.c \
	symbols/index/job.h \
	symbols/index/layout.h \
	symbols/index/lookup.c \
	symbols/index/rows.h \
	symbols/index/segments.c \
	symbols/index/segments.h \
	symbols/index/source_frame.h \
	symbols/index/source_record.h \
	symbols/index/source_table.c \
	symbols/index/source_table.h \
	symbols/index/sources.c \
	symbols/index/sources.h \
	symbols/index/symbol_list.c \
	symbols/index/symbol_list.h \
	symbols/index/writer.c \
	symbols/index/writer.h

unit_tests += \
	tests/unit/index_test

fuzz_targets += \
	tests/fuzz/index
