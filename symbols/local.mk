core_sources += \
	symbols/function_name.c symbols/function_name.h \
	symbols/source_frame.h \
	symbols/symbolizer.c \
	symbols/symbolizer.h

core_sources += \
	symbols/index.c symbols/index.h \
	symbols/index_builder.c symbols/index_builder.h \
	symbols/index_layout.h \
	symbols/index_writer.c symbols/index_writer.h \
	symbols/intervals.c symbols/intervals.h \
	symbols/indexer/request.c symbols/indexer/request.h \
	symbols/segments.c symbols/segments.h
