#include "read/lookalike.h"

#include "base/text.h"
#include "read/pprof/protobuf.h"
#include "read/text/lines.h"

enum { TAR_MAGIC_OFFSET = 257, OPENING_BYTES = 4096 };

static bool contains(struct bytes text, const char *part)
{
	return text.size && memmem(text.data, text.size, part, strlen(part));
}

static bool is_tar(struct bytes head)
{
	struct bytes magic = bytes_head(bytes_skip(head, TAR_MAGIC_OFFSET), 8);
	return bytes_starts_with(magic, "ustar") && bytes_find(magic, 0) < magic.size;
}

// The version of heaptrack and of its format, then the program.
static bool is_heaptrack(struct bytes head)
{
	struct bytes first = lines_split(&head);
	uint64_t version;
	return bytes_is(take_word(&first), "v") && text_parse_hex(take_word(&first), &version) &&
	       (bytes_starts_with(head, "X ") || bytes_starts_with(head, "x ") ||
		bytes_starts_with(head, "I "));
}

static bool is_wpa_table(struct bytes head)
{
	struct bytes heading = lines_split(&head);
	return bytes_starts_with(heading, "Line #,") || bytes_starts_with(heading, "Line #\t") ||
	       contains(heading, "Weight (in view)") || contains(heading, ",% Weight");
}

// OTLP's first field is a list of resources or a dictionary. Both hold only messages and
// strings, whereas pprof has numbers in the first and fewer fields in the second.
static bool is_otlp(struct bytes head)
{
	enum { RESOURCE = 1, DICTIONARY = 2, RESOURCE_SCOPES = 2, LAST_TABLE = 7 };
	struct cursor outer = cursor_over(head);
	uint64_t key = cursor_uleb128(&outer), size = cursor_uleb128(&outer);
	bool is_resource = key == (RESOURCE << 3 | WIRE_BYTES), is_telling = false;
	if (cursor_failed(&outer) || (!is_resource && key != (DICTIONARY << 3 | WIRE_BYTES)))
		return false;
	// The head may end within any field, so only keys and sizes are read.
	struct cursor inner = cursor_over(bytes_head(cursor_rest(&outer), size));
	while (cursor_left(&inner) && !cursor_failed(&inner)) {
		key = cursor_uleb128(&inner);
		uint64_t number = key >> 3;
		if ((key & 7) != WIRE_BYTES || !number || number > LAST_TABLE)
			return false;
		is_telling |= is_resource ? number == RESOURCE_SCOPES : number > PPROF_SAMPLE_LABEL;
		cursor_skip(&inner, cursor_uleb128(&inner));
	}
	return is_telling;
}

#define MAGIC(literal) .magic = literal, .magic_size = sizeof(literal) - 1
#define LEGACY_PPROF "one of pprof's legacy formats; convert it with `pprof -proto PROGRAM FILE`"
#define CALLGRIND                                                                                  \
	"a callgrind or cachegrind file, which is not read: it holds pairs of caller and "         \
	"callee, and no stacks; open it with KCachegrind"
#define OTLP "OpenTelemetry (OTLP) data, which is not read; export the profile as pprof instead"
#define XCTRACE                                                                                    \
	"XML from Instruments' xctrace, which is not read; convert it to folded stacks with "      \
	"`inferno-collapse-xctrace`"
#define MACOS_SAMPLE                                                                               \
	"a report of macOS `sample`, which is not read; convert it to folded stacks with "         \
	"`inferno-collapse-sample`"
#define PERF_REPORT "the output of `perf report`; give the perf.data instead"

// A row matches if all that it states holds.
static const struct {
	const char *description;
	const char *magic;
	size_t magic_size;
	const char *phrase; // near the start
	bool (*matches)(struct bytes head);
} lookalikes[] = {
	{"an OLE compound file, such as an older .diagsession, which is not read; "
	 "on Windows, run `VSDiagnostics.exe expandDiagSession FILE` or open it in PerfView, and "
	 "give the .etl files that come out",
	 MAGIC("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")},
	{"an ELF file, not a trace; to record it, run `symfold record -- PROGRAM`",
	 MAGIC("\177ELF")},
	{"a PDB file, not a trace; name its folder with --symbols", MAGIC("Microsoft C/C++ MSF")},
	{"a jitdump, not a trace; give the perf.data that it belongs to", MAGIC("DTiJ\1\0\0\0")},
	{"a tar archive, which is not opened; unpack it with `tar xf`", .matches = is_tar},
	{"bzip2 data, which is not opened; unpack it with `bunzip2`", MAGIC("BZh91AY&SY")},
	{"a 7z archive, which is not opened; unpack it with `7z x`", MAGIC("7z\xbc\xaf\x27\x1c")},
	{"the output of `simpleperf report-sample --protobuf`; give the perf.data instead",
	 MAGIC("SIMPLEPERF")},
	{PERF_REPORT, MAGIC("#"), .phrase = "\n# Overhead  "},
	{PERF_REPORT, MAGIC("#"), .phrase = "\n# Children  "},
	{LEGACY_PPROF, MAGIC("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0")},
	{LEGACY_PPROF, MAGIC("heap profile: ")},
	{LEGACY_PPROF, MAGIC("--- heapz ")},
	{LEGACY_PPROF, MAGIC("--- contention")},
	{CALLGRIND, MAGIC("# callgrind format")},
	{CALLGRIND, MAGIC("version: "), .phrase = "\nevents: "},
	{CALLGRIND, MAGIC("desc: "), .phrase = "\nevents: "},
	{CALLGRIND, MAGIC("events: "), .phrase = "\nfn="},
	{"a massif file, which is not read; print it with `ms_print`", MAGIC("desc: "),
	 .phrase = "\ntime_unit: "},
	{"a heaptrack file, which is not read; write folded stacks with "
	 "`heaptrack_print FILE -F OUTPUT`",
	 .matches = is_heaptrack},
	{OTLP, .matches = is_otlp},
	{OTLP, MAGIC("{"), .phrase = "\"resourceProfiles\""},
	{MACOS_SAMPLE, MAGIC("Analysis of sampling ")},
	{MACOS_SAMPLE, MAGIC("Sampling process ")},
	{XCTRACE, MAGIC("<"), .phrase = "<trace-query-result"},
	{XCTRACE, MAGIC("<"), .phrase = "<trace-toc"},
	{"a CSV table from Windows Performance Analyzer (WPA), which is not read; "
	 "give the .etl instead",
	 .matches = is_wpa_table},
};

const char *lookalike_describe(struct bytes head)
{
	struct bytes opening = bytes_head(lines_skip_byte_order_mark(head), OPENING_BYTES);
	for (size_t i = 0; i < ARRAY_LENGTH(lookalikes); i++) {
		struct bytes magic = bytes_of(lookalikes[i].magic, lookalikes[i].magic_size);
		if (bytes_equal(bytes_head(opening, magic.size), magic) &&
		    (!lookalikes[i].phrase || contains(opening, lookalikes[i].phrase)) &&
		    (!lookalikes[i].matches || lookalikes[i].matches(head)))
			return lookalikes[i].description;
	}
	return NULL;
}
