core_sources += \
	symbols/breakpad/breakpad.c \
	symbols/breakpad/breakpad.h

unit_tests += \
	tests/unit/breakpad_test

fuzz_targets += \
	tests/fuzz/breakpad
