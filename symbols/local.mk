core_sources += \
	symbols/function_name.h \
	symbols/source_frame.h \
	symbols/symbolizer.c \
	symbols/symbolizer.h
