// Bounds on untrusted input, far above what real traces need. Input past one
// gives ERROR_LIMIT. docs/reference/limits.md lists the main ones for users.
#ifndef SYMFOLD_BASE_LIMITS_H
#define SYMFOLD_BASE_LIMITS_H

#include <stdint.h>

#define LIMIT_LINE_BYTES (UINT32_C(64) << 20)
#define LIMIT_NAME_BYTES (UINT32_C(1) << 20)
#define LIMIT_STACK_DEPTH (UINT32_C(1) << 20)
// One record or block of a binary trace.
#define LIMIT_RECORD_BYTES (UINT32_C(256) << 20)
// One buffer of an ETL file, and all those that overlap in time.
#define LIMIT_ETL_BUFFER_BYTES (UINT32_C(64) << 20)
#define LIMIT_ETL_OPEN_BUFFER_BYTES (UINT32_C(1) << 30)
#define LIMIT_CPU_COUNT (UINT32_C(1) << 16)
// The objects, references and roots of one heap snapshot, and the owners shown above an object.
#define LIMIT_HEAP_ENTRIES (UINT32_C(1) << 30)
#define LIMIT_HEAP_OWNERS 256
// A pprof profile, unpacked. Its strings come last, so it is read whole.
#define LIMIT_PPROF_BYTES (UINT32_C(1) << 30)
#define LIMIT_PPROF_SAMPLE_LABELS 1024
// Matching steps that a profile's drop_frames or keep_frames may spend on one name.
#define LIMIT_PPROF_PRUNING_STEPS 100000
// One chunk of a JFR file. Its constants come last, so it is read whole.
#define LIMIT_JFR_CHUNK_BYTES (UINT32_C(1) << 31)
// Its types, how deep they and their description nest, and the name of a type or a field.
#define LIMIT_JFR_TYPES 65536
#define LIMIT_JFR_NESTING 32
#define LIMIT_JFR_NAME_BYTES 1024
// How deep JSON may nest, and the length of one string in it.
#define LIMIT_JSON_DEPTH 2000
#define LIMIT_JSON_VALUE_BYTES (UINT32_C(256) << 20)
// The frames of all the distinct stacks that one file's call tree stands for.
#define LIMIT_TREE_FRAMES (UINT32_C(1) << 30)
// The rows of one table in a Firefox profile, and its threads and processes together.
#define LIMIT_GECKO_ROWS (UINT32_C(1) << 28)
#define LIMIT_GECKO_THREADS (UINT32_C(1) << 20)
// Slices that a report cuts a trace's time into; past it they are widened.
#define LIMIT_TIME_SLICES 1000000
// A larger object is taken for damage.
#define LIMIT_HEAP_OBJECT_BYTES (UINT64_C(1) << 40)
#define LIMIT_WRAPPER_DEPTH 4
// Past the floor, unpacked data may be at most this many times its packed size.
#define LIMIT_EXPANSION_RATIO 10000
#define LIMIT_EXPANSION_FLOOR_BYTES (UINT64_C(256) << 20)
// One downloaded file, unless --max-download says otherwise.
#define LIMIT_DOWNLOAD_BYTES (UINT64_C(16) << 30)
// How far a download of no stated length may run past the size that its own header gives.
#define LIMIT_DOWNLOAD_TRAILER_BYTES (UINT64_C(256) << 20)
#define LIMIT_REDIRECTS 10
// Matching steps that a pattern may spend on one text, and that each byte of text earns back.
#define LIMIT_PATTERN_STEPS INT64_C(50000000)
#define LIMIT_PATTERN_STEPS_PER_BYTE 1000
// What indexing one module may take, unless the environment says otherwise.
#define LIMIT_INDEXER_BYTES (UINT64_C(32) << 30)
#define LIMIT_INDEXER_SECONDS 900
#define LIMIT_JIT_METHODS (UINT32_C(1) << 28) // in one perf map or jitdump
#define LIMIT_JIT_DUMPS_PER_PROCESS 16
#define LIMIT_JIT_ANCESTORS 64 // through which a process inherits JIT code
// The maps of other pids that are tried for a process in a container.
#define LIMIT_JIT_OTHER_MAPS 256
#define LIMIT_JIT_MAP_BYTES (UINT32_C(2) << 30)
// Past this in all, the maps that a run has read are dropped between traces.
#define LIMIT_JIT_KEPT_MAP_BYTES (UINT32_C(256) << 20)
// What `symbolize` holds at a time: the text and the questions of one round, and loaded modules.
#define LIMIT_ROUND_BYTES (UINT32_C(16) << 20)
#define LIMIT_ROUND_QUESTIONS (UINT32_C(1) << 19)
#define LIMIT_OPEN_MODULES 512
// A line of a log is copied without names if it is longer, or if a match takes more steps.
#define LIMIT_LOG_LINE_BYTES (UINT32_C(16) << 10)
#define LIMIT_LOG_MATCH_STEPS 100000
#define LIMIT_LOG_MAPPINGS 16384 // and modules, in the markup of one process
// For `annotate`: one function's code, the search for its loops, the relocations that name its
// targets and each such name, and the part of a source line that is shown.
#define LIMIT_DISASSEMBLED_BYTES (UINT32_C(4) << 20)
#define LIMIT_LOOP_STEPS 50000000
#define LIMIT_CODE_REFERENCES (UINT32_C(1) << 20)
#define LIMIT_SYMBOL_BYTES 4096
#define LIMIT_SHOWN_LINE_BYTES 4096
#define LIMIT_KALLSYMS_BYTES (UINT32_C(256) << 20)
// For `record`: one file of /proc or /sys, a path in it, the files that are held open until a
// sample needs them, and the samples that wait to be unwound, unless the environment says
// otherwise.
#define LIMIT_PROC_BYTES (UINT32_C(256) << 20)
#define LIMIT_MAPPED_PATH_BYTES 8192
#define LIMIT_HELD_BINARIES 4096
#define LIMIT_RECORDER_BACKLOG_BYTES (UINT64_C(512) << 20)
// How deep DWARF's entries may nest, and the length at which each part of a source path is cut.
#define LIMIT_DWARF_DEPTH 2000
#define LIMIT_SOURCE_PATH_BYTES 4096
// One source file, and all those that one module embeds.
#define LIMIT_SOURCE_BYTES (UINT32_C(32) << 20)
#define LIMIT_EMBEDDED_SOURCES_BYTES (UINT32_C(512) << 20)
// The words of functions' names that are sought in a source file without a checksum.
#define LIMIT_SOURCE_SOUGHT_WORDS 1000
// A PDB's Source Link or srcsrv stream, and a URL from one.
#define LIMIT_SOURCE_URL_STREAM_BYTES (UINT32_C(64) << 20)
#define LIMIT_SOURCE_URL_BYTES 4096
#define LIMIT_SOURCE_LINK_RULES 65536
#define LIMIT_SRCSRV_STEPS 256 // to expand one URL
// A portable PDB inside an assembly, unpacked; and how often the bytes of any may be read over.
#define LIMIT_EMBEDDED_PDB_BYTES (UINT32_C(1) << 30)
#define LIMIT_PORTABLE_PDB_REREADS 256
// The architectures in a universal file, and the sections of one.
#define LIMIT_UNIVERSAL_SLICES 32
#define LIMIT_MACH_O_SECTIONS 4096
// How often the names of a Mach-O or COFF symbol table may be read over.
#define LIMIT_SYMBOL_NAME_REREADS 64
#define LIMIT_MINI_DEBUG_INFO_BYTES (UINT32_C(1) << 30)
// One module's unwind rules. Past any but the first, a function has no rules.
#define LIMIT_UNWIND_TABLE_BYTES (UINT32_C(512) << 20)
#define LIMIT_UNWIND_CIE_BYTES 1024
#define LIMIT_UNWIND_REMEMBERED_RULES 16
#define LIMIT_UNWIND_EXPRESSION_STEPS 256
#define LIMIT_UNWIND_EXPRESSION_DEPTH 32
// How many are decoded in one section, to infer the rules that it lacks.
#define LIMIT_UNWIND_INFERRED_INSTRUCTIONS (UINT32_C(1) << 24)

#endif
