core_sources += \
	symbols/breakpad/breakpad.c \
	symbols/breakpad/breakpad.h \
	symbols/breakpad/inline_ranges.c \
	symbols/breakpad/inline_ranges.h

unit_tests += \
	tests/unit/breakpad_test

fuzz_targets += \
	tests/fuzz/breakpad
