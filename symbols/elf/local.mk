core_sources += symbols/elf/elf_probe.h
