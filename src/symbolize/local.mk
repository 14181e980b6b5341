core_sources += \
	src/symbolize/addr2line.c \
	src/symbolize/addr2line.h \
	src/symbolize/addresses.c \
	src/symbolize/addresses.h \
	src/symbolize/bulk_lookup.c \
	src/symbolize/bulk_lookup.h \
	src/symbolize/conversation.c \
	src/symbolize/conversation.h \
	src/symbolize/llvm_answer.c \
	src/symbolize/llvm_answer.h \
	src/symbolize/llvm_symbolizer.c \
	src/symbolize/llvm_symbolizer.h \
	src/symbolize/log.c \
	src/symbolize/log.h \
	src/symbolize/log_frame.h \
	src/symbolize/log_markup.c \
	src/symbolize/log_markup.h \
	src/symbolize/log_parser.c \
	src/symbolize/log_parser.h \
	src/symbolize/module_pool.c \
	src/symbolize/module_pool.h \
	src/symbolize/shown_names.c \
	src/symbolize/shown_names.h \
	src/symbolize/tool_frames.c \
	src/symbolize/tool_frames.h

fuzz_targets += \
	tests/fuzz/log
