core_sources += \
	src/base/archive.c \
	src/base/archive.h \
	src/base/arena.c \
	src/base/arena.h \
	src/base/atomic_file.c \
	src/base/atomic_file.h \
	src/base/avx2.c \
	src/base/avx2.h \
	src/base/buffer.c \
	src/base/buffer.h \
	src/base/bytes.h \
	src/base/cpu.c \
	src/base/cpu.h \
	src/base/cursor.h \
	src/base/decompress.c \
	src/base/decompress.h \
	src/base/error.c \
	src/base/error.h \
	src/base/file.c \
	src/base/file.h \
	src/base/hash.c \
	src/base/hash.h \
	src/base/input.c \
	src/base/input.h \
	src/base/limits.h \
	src/base/lookahead.c \
	src/base/lookahead.h \
	src/base/map.c \
	src/base/map.h \
	src/base/mapping_guard.c \
	src/base/mapping_guard.h \
	src/base/monitor.c \
	src/base/monitor.h \
	src/base/output.c \
	src/base/output.h \
	src/base/range_map.c \
	src/base/range_map.h \
	src/base/read_watch.c \
	src/base/read_watch.h \
	src/base/relay.c \
	src/base/relay.h \
	src/base/scope.h \
	src/base/string_pool.c \
	src/base/string_pool.h \
	src/base/table.c \
	src/base/table.h \
	src/base/text.c \
	src/base/text.h \
	src/base/vector.c \
	src/base/vector.h \
	src/base/workers.c \
	src/base/workers.h

unit_tests += \
	tests/unit/base_test \
	tests/unit/mapping_test
