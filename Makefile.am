# One non-recursive build. Each folder lists its own sources and tests in local.mk.
ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr

AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	-I$(srcdir)/src -I$(srcdir) $(DEPENDENCY_CFLAGS) $(LIBDWARF_CFLAGS) $(CMOCKA_CFLAGS)
warnings = -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers
if WERROR
warnings += -Werror
endif
# The program and both libraries share one set of objects.
AM_CFLAGS = -std=gnu17 -pthread -fPIC -fvisibility=hidden $(warnings)
AM_LDFLAGS = -Wl,--as-needed

core_sources =
indexer_sources =
cli_sources =
unit_tests =
fuzz_targets =
embedded_files =
CLEANFILES = $(embedded_includes)
EXTRA_DIST = CONTRIBUTING.md LICENSE bench debian examples scripts setup.cfg tests $(embedded_files)

include src/base/local.mk
include src/base/lazy/local.mk
include src/model/local.mk
include src/read/local.mk
include src/read/perf/local.mk
include src/read/etl/local.mk
include src/read/jfr/local.mk
include src/read/nettrace/local.mk
include src/read/clr/local.mk
include src/read/pprof/local.mk
include src/read/json/local.mk
include src/read/v8/local.mk
include src/read/gecko/local.mk
include src/read/speedscope/local.mk
include src/read/stack_counts/local.mk
include src/read/text/local.mk
include cache/local.mk
include symbols/local.mk
include symbols/load/local.mk
include symbols/find/local.mk
include symbols/source/local.mk
include symbols/source_urls/local.mk
include symbols/elf/local.mk
include symbols/dwarf/local.mk
include symbols/pdb/local.mk
include symbols/portable_pdb/local.mk
include symbols/coff/local.mk
include symbols/mach_o/local.mk
include symbols/breakpad/local.mk
include symbols/jit/local.mk
include symbols/kernel/local.mk
include symbols/cfi/local.mk
include symbols/names/local.mk
include symbols/index/local.mk
include symbols/indexer/local.mk
include src/unwind/local.mk
include src/profile/local.mk
include src/query/local.mk
include src/annotate/local.mk
include src/analysis/local.mk
include src/write/local.mk
include src/symbolize/local.mk
include src/pipeline/local.mk
include src/record/local.mk
include src/api/local.mk
include src/viewer/local.mk
include src/cli/local.mk

# Scripts and styles are built into the binary. FILE.inc lists FILE's bytes, for use as
#	static const uint8_t name[] = {
#	#include "FILE.inc"
#	};
embedded_includes = $(embedded_files:=.inc)
$(embedded_includes): %.inc: %
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $< > $@.tmp && \
		sed 's/[0-9][0-9]*/&,/g' $@.tmp > $@ && rm $@.tmp
$(libcore_a_OBJECTS) $(symfold_OBJECTS): | $(embedded_includes)

noinst_LIBRARIES = libapi.a libcore.a libindexer.a
libcore_a_SOURCES = $(core_sources)
core_libraries = libcore.a $(DEPENDENCY_LIBS) -lm

bin_PROGRAMS = symfold
symfold_SOURCES = $(cli_sources)
symfold_LDADD = $(core_libraries)

# Only this program links libdwarf.
libindexer_a_SOURCES = $(indexer_sources)
indexer_libraries = libindexer.a $(core_libraries) $(LIBDWARF_LIBS)
pkglibexec_PROGRAMS = symfold-indexer
# Not through the archive, from which the weak reference in symbols/formats.c would take nothing.
symfold_indexer_SOURCES = symbols/indexer/main.c $(indexer_sources)
symfold_indexer_LDADD = $(indexer_libraries)

# Each unit test and fuzz target is one source file, named after the program.
LDADD = $(core_libraries) $(CMOCKA_LIBS)
if HAVE_CMOCKA
check_PROGRAMS = $(unit_tests)
TESTS = $(unit_tests)
endif

EXTRA_PROGRAMS = $(fuzz_targets)
if FUZZERS
$(fuzz_targets): private AM_LDFLAGS += -fsanitize=fuzzer
fuzzers: $(fuzz_targets)
endif

dist_man_MANS = man/symfold.1 man/symfold.3 man/symfold-cache.5 man/symfold-patterns.7
dist_doc_DATA = CHANGELOG.md README.md
EXTRA_DIST += docs
dist_zshcompletion_DATA = scripts/completion/_symfold
bashcompletiondir = $(datadir)/bash-completion/completions

install-data-local:
	$(MKDIR_P) $(DESTDIR)$(bashcompletiondir) $(DESTDIR)$(docdir)/docs/reference
	$(INSTALL_DATA) $(srcdir)/scripts/completion/symfold.bash $(DESTDIR)$(bashcompletiondir)/symfold
	$(INSTALL_DATA) $(srcdir)/docs/*.md $(srcdir)/docs/*.png $(DESTDIR)$(docdir)/docs
	$(INSTALL_DATA) $(srcdir)/docs/reference/*.md $(DESTDIR)$(docdir)/docs/reference

# Under these names symfold stands in for other tools. In bin they would hide the real ones.
drop_in_names = addr2line llvm-symbolizer
dropindir = $(pkglibexecdir)/drop-in

install-exec-local:
	$(MKDIR_P) $(DESTDIR)$(dropindir)
	for name in $(drop_in_names); do \
		ln -sfr $(DESTDIR)$(bindir)/symfold $(DESTDIR)$(dropindir)/$$name || exit; done

uninstall-local:
	rm -rf $(DESTDIR)$(dropindir)
	rm -f $(DESTDIR)$(bashcompletiondir)/symfold
	rm -rf $(DESTDIR)$(docdir)/docs

# In a build within the tree, the folders above also hold what was built.
dist-hook:
	chmod -R u+w $(distdir)
	cd $(distdir) && rm -f $(unit_tests) $(fuzz_targets) && find . \( -name __pycache__ -o -name .deps \
		-o -name .dirstamp -o -name '*.o' -o -name '*.log' -o -name '*.trs' \) -prune -exec rm -rf {} +

print-cppflags:
	@echo -std=gnu17 -I. $(AM_CPPFLAGS) $(CPPFLAGS)
