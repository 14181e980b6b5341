indexer_sources += \
	symbols/indexer/module_index.c \
	symbols/indexer/module_index.h

unit_tests += \
	tests/unit/function_name_test \
	tests/unit/index_test \
	tests/unit/line_program_test

fuzz_targets += \
	tests/fuzz/dwarf_entries \
	tests/fuzz/dwarf_package \
	tests/fuzz/elf_symbols \
	tests/fuzz/function_name \
	tests/fuzz/index \
	tests/fuzz/line_program \
	tests/fuzz/range_list

tests_unit_line_program_test_LDADD = $(indexer_libraries) $(CMOCKA_LIBS)
tests_fuzz_dwarf_entries_LDADD = $(indexer_libraries)
tests_fuzz_dwarf_package_LDADD = $(indexer_libraries)
tests_fuzz_elf_symbols_LDADD = $(indexer_libraries)
tests_fuzz_line_program_LDADD = $(indexer_libraries)
tests_fuzz_range_list_LDADD = $(indexer_libraries)
