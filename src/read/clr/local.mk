core_sources += \
	src/read/clr/clr.h
