core_sources += \
	src/unwind/expression.c \
	src/unwind/expression.h \
	src/unwind/frame.h \
	src/unwind/step.c \
	src/unwind/step.h \
	src/unwind/truncation.c \
	src/unwind/truncation.h \
	src/unwind/unwinder.c \
	src/unwind/unwinder.h

unit_tests += \
	tests/unit/unwind_test

fuzz_targets += \
	tests/fuzz/unwind_rules
