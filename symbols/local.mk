core_sources += \
	symbols/answer.c \
	symbols/answer.h \
	symbols/cache_contents.c \
	symbols/cache_contents.h \
	symbols/function_name.c \
	symbols/function_name.h \
	symbols/index.c \
	symbols/index.h \
	symbols/index_builder.c \
	symbols/index_builder.h \
	symbols/index_layout.h \
	symbols/index_source.c \
	symbols/index_source.h \
	symbols/index_writer.c \
	symbols/index_writer.h \
	symbols/indexer/request.c \
	symbols/indexer/request.h \
	symbols/indexer/split_places.c \
	symbols/indexer/split_places.h \
	symbols/indexer_process.c \
	symbols/indexer_process.h \
	symbols/indexing.c \
	symbols/indexing.h \
	symbols/intervals.c \
	symbols/intervals.h \
	symbols/kallsyms.c \
	symbols/kallsyms.h \
	symbols/manifest.c \
	symbols/manifest.h \
	symbols/placement.c \
	symbols/placement.h \
	symbols/search/context.c \
	symbols/search/context.h \
	symbols/search/elf_search.c \
	symbols/search/elf_search.h \
	symbols/search/keep.c \
	symbols/search/keep.h \
	symbols/search/kernel_search.c \
	symbols/search/kernel_search.h \
	symbols/search/listings.c \
	symbols/search/listings.h \
	symbols/search/locate.c \
	symbols/search/locate.h \
	symbols/search/search.c \
	symbols/search/search.h \
	symbols/search/side_file.c \
	symbols/search/side_file.h \
	symbols/search/standalone.c \
	symbols/search/standalone.h \
	symbols/search/sysroot.c \
	symbols/search/sysroot.h \
	symbols/search/trust.c \
	symbols/search/trust.h \
	symbols/search/windows_search.c \
	symbols/search/windows_search.h \
	symbols/segments.c \
	symbols/segments.h \
	symbols/source_frame.h \
	symbols/stored_index.c \
	symbols/stored_index.h \
	symbols/symbol_file.c \
	symbols/symbol_file.h \
	symbols/symbolizer.c \
	symbols/symbolizer.h

fuzz_targets += \
	tests/fuzz/kallsyms \
	tests/fuzz/manifest

# Finding files, and getting their indexes.
