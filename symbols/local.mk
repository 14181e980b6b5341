core_sources += \
	symbols/function_name.h \
	symbols/source_frame.h \
	symbols/symbolizer.c \
	symbols/symbolizer.h

core_sources += \
	symbols/index.h \
	symbols/index_builder.h \
	symbols/indexer/request.c symbols/indexer/request.h \
	symbols/segments.c symbols/segments.h
