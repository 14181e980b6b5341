core_sources += \
	src/write/addresses.c \
	src/write/addresses.h \
	src/write/callers.c \
	src/write/callers.h \
	src/write/coverage.c \
	src/write/coverage.h \
	src/write/diff.c \
	src/write/diff.h \
	src/write/event_table.c \
	src/write/event_table.h \
	src/write/flame.c \
	src/write/flame.h \
	src/write/flame_data.c \
	src/write/flame_data.h \
	src/write/folded.c \
	src/write/folded.h \
	src/write/gc.c \
	src/write/gc.h \
	src/write/jit.c \
	src/write/jit.h \
	src/write/json.c \
	src/write/json.h \
	src/write/missing_events.c \
	src/write/missing_events.h \
	src/write/modules.c \
	src/write/modules.h \
	src/write/palette.c \
	src/write/palette.h \
	src/write/report.c \
	src/write/report.h \
	src/write/samples.c \
	src/write/samples.h \
	src/write/short_name.c \
	src/write/short_name.h \
	src/write/summary.c \
	src/write/summary.h \
	src/write/text_grid.c \
	src/write/text_grid.h \
	src/write/top.c \
	src/write/top.h \
	src/write/tree.c \
	src/write/tree.h \
	src/write/value.c \
	src/write/value.h \
	src/write/view_report.c \
	src/write/view_report.h \
	src/write/xml.c \
	src/write/xml.h

embedded_files += \
	src/write/flame.css \
	src/write/flame.js

unit_tests += \
	tests/unit/short_name_test
	src/write/summary.h
core_sources += src/write/addresses.c src/write/addresses.h
core_sources += src/write/view_report.c src/write/view_report.h
core_sources += src/write/top.c src/write/top.h
embedded_files += src/write/flame.css src/write/flame.js
core_sources += src/write/callers.c
core_sources += src/write/callers.h
core_sources += src/write/diff.c
core_sources += src/write/diff.h
core_sources += src/write/flame.h
core_sources += src/write/flame_data.c
core_sources += src/write/flame_data.h
core_sources += src/write/palette.c
core_sources += src/write/palette.h
core_sources += src/write/tree.c
core_sources += src/write/tree.h
core_sources += src/write/xml.c
core_sources += src/write/xml.h
core_sources += src/write/flame.c
core_sources += src/write/short_name.c
core_sources += src/write/short_name.h
core_sources += src/write/coverage.c
core_sources += src/write/coverage.h
core_sources += src/write/gc.c
core_sources += src/write/gc.h
core_sources += src/write/jit.c
core_sources += src/write/jit.h
core_sources += src/write/pprof.c
core_sources += src/write/pprof.h
core_sources += src/write/protobuf.h
core_sources += src/write/speedscope.c
core_sources += src/write/speedscope.h
core_sources += src/write/cpu_table.c
core_sources += src/write/cpu_table.h
core_sources += src/write/delay_table.c
core_sources += src/write/delay_table.h
core_sources += src/write/memory_table.c
core_sources += src/write/memory_table.h
core_sources += src/write/switch_table.c
core_sources += src/write/switch_table.h
core_sources += src/write/system_report.c
core_sources += src/write/system_report.h
