core_sources += \
	src/annotate/annotation.c \
	src/annotate/annotation.h \
	src/annotate/arm64.c \
	src/annotate/arm64.h \
	src/annotate/code_run.c \
	src/annotate/code_run.h \
	src/annotate/decoded_ahead.c \
	src/annotate/decoded_ahead.h \
	src/annotate/disassembler.c \
	src/annotate/disassembler.h \
	src/annotate/hot_regions.c \
	src/annotate/hot_regions.h \
	src/annotate/lines.c \
	src/annotate/lines.h \
	src/annotate/listing.c \
	src/annotate/listing.h \
	src/annotate/loops.c \
	src/annotate/loops.h \
	src/annotate/site.h \
	src/annotate/source_files.c \
	src/annotate/source_files.h

fuzz_targets += \
	tests/fuzz/machine_code
