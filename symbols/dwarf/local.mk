core_sources += \
	symbols/dwarf/split_places.c \
	symbols/dwarf/split_places.h

indexer_sources += \
	symbols/dwarf/claims.c \
	symbols/dwarf/claims.h \
	symbols/dwarf/container.h \
	symbols/dwarf/declaration.c \
	symbols/dwarf/declaration.h \
	symbols/dwarf/dwarf_index.c \
	symbols/dwarf/dwarf_index.h \
	symbols/dwarf/dwarf_object.c \
	symbols/dwarf/dwarf_object.h \
	symbols/dwarf/embedded_text.c \
	symbols/dwarf/embedded_text.h \
	symbols/dwarf/entry.c \
	symbols/dwarf/entry.h \
	symbols/dwarf/entry_name.c \
	symbols/dwarf/entry_name.h \
	symbols/dwarf/entry_ranges.c \
	symbols/dwarf/entry_ranges.h \
	symbols/dwarf/functions.c \
	symbols/dwarf/functions.h \
	symbols/dwarf/gaps.c \
	symbols/dwarf/gaps.h \
	symbols/dwarf/line_program.c \
	symbols/dwarf/line_program.h \
	symbols/dwarf/package.c \
	symbols/dwarf/package.h \
	symbols/dwarf/section_list.c \
	symbols/dwarf/section_list.h \
	symbols/dwarf/sections.c \
	symbols/dwarf/sections.h \
	symbols/dwarf/split_unit.c \
	symbols/dwarf/split_unit.h \
	symbols/dwarf/unit_reader.c \
	symbols/dwarf/unit_reader.h \
	symbols/dwarf/unit_walk.c \
	symbols/dwarf/unit_walk.h

unit_tests += \
	tests/unit/line_program_test

fuzz_targets += \
	tests/fuzz/dwarf_entries \
	tests/fuzz/dwarf_package \
	tests/fuzz/line_program \
	tests/fuzz/range_list

tests_unit_line_program_test_LDADD = $(indexer_libraries) $(CMOCKA_LIBS)
tests_fuzz_dwarf_entries_LDADD = $(indexer_libraries)
tests_fuzz_dwarf_package_LDADD = $(indexer_libraries)
tests_fuzz_line_program_LDADD = $(indexer_libraries)
tests_fuzz_range_list_LDADD = $(indexer_libraries)
