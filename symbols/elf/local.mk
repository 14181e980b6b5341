core_sources += \
	symbols/elf/elf_file.c \
	symbols/elf/elf_file.h \
	symbols/elf/elf_probe.c \
	symbols/elf/elf_probe.h \
	symbols/elf/relocatable.c \
	symbols/elf/relocatable.h
