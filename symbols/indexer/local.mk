indexer_sources += \
	symbols/indexer/module_index.c \
	symbols/indexer/module_index.h
