indexer_sources += \
	symbols/dwarf/dwarf_index.c \
	symbols/dwarf/dwarf_index.h \
	symbols/dwarf/dwarf_object.c \
	symbols/dwarf/dwarf_object.h \
	symbols/dwarf/entry.c \
	symbols/dwarf/entry.h \
	symbols/dwarf/entry_name.c \
	symbols/dwarf/entry_name.h \
	symbols/dwarf/entry_ranges.c \
	symbols/dwarf/entry_ranges.h \
	symbols/dwarf/functions.c \
	symbols/dwarf/functions.h \
	symbols/dwarf/line_program.c \
	symbols/dwarf/line_program.h \
	symbols/dwarf/package.c \
	symbols/dwarf/package.h \
	symbols/dwarf/sections.c \
	symbols/dwarf/sections.h \
	symbols/dwarf/split_unit.c \
	symbols/dwarf/split_unit.h
