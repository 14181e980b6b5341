fuzz_targets += tests/fuzz/pprof
core_sources += src/read/pprof/pprof.c
core_sources += src/read/pprof/pprof.h
core_sources += src/read/pprof/protobuf.h
core_sources += src/read/pprof/schema.h
core_sources += src/read/pprof/tables.c
core_sources += src/read/pprof/tables.h
