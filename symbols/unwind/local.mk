core_sources += \
	symbols/unwind/cfi.c \
	symbols/unwind/cfi.h \
	symbols/unwind/cfi_program.c \
	symbols/unwind/cfi_program.h \
	symbols/unwind/elf_rules.c \
	symbols/unwind/elf_rules.h \
	symbols/unwind/rule.h \
	symbols/unwind/stub_rules.c \
	symbols/unwind/stub_rules.h \
	symbols/unwind/table.c \
	symbols/unwind/table.h \
	symbols/unwind/table_builder.c \
	symbols/unwind/table_builder.h
