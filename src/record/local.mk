core_sources += \
	src/record/backlog.c \
	src/record/backlog.h \
	src/record/binaries.c \
	src/record/binaries.h \
	src/record/chains.c \
	src/record/chains.h \
	src/record/counters.c \
	src/record/counters.h \
	src/record/dotnet_frames.c \
	src/record/dotnet_frames.h \
	src/record/drainer.c \
	src/record/drainer.h \
	src/record/encode.h \
	src/record/event_set.c \
	src/record/event_set.h \
	src/record/file_header.c \
	src/record/file_header.h \
	src/record/file_writer.c \
	src/record/file_writer.h \
	src/record/kernel_abi.h \
	src/record/leftovers.c \
	src/record/leftovers.h \
	src/record/listing.c \
	src/record/listing.h \
	src/record/map_tail.c \
	src/record/map_tail.h \
	src/record/proc_text.c \
	src/record/proc_text.h \
	src/record/python_frames.c \
	src/record/python_frames.h \
	src/record/recorder.c \
	src/record/recorder.h \
	src/record/refusal.c \
	src/record/refusal.h \
	src/record/reused_code.c \
	src/record/reused_code.h \
	src/record/rings.c \
	src/record/rings.h \
	src/record/runtimes.c \
	src/record/runtimes.h \
	src/record/target.c \
	src/record/target.h \
	src/record/tracefs.c \
	src/record/tracefs.h \
	src/record/transcriber.c \
	src/record/transcriber.h \
	src/record/witness.c \
	src/record/witness.h \
	src/record/x86_rule.h

fuzz_targets += \
	tests/fuzz/proc_text
