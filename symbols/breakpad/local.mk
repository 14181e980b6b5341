core_sources += \
	symbols/breakpad/breakpad.h
