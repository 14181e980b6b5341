core_sources += \
	src/query/view.h
core_sources += \
	src/query/module_weights.c \
	src/query/module_weights.h
