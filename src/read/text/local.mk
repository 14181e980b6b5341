core_sources += src/read/text/folded.c
core_sources += src/read/text/folded.h
core_sources += src/read/text/lines.c
core_sources += src/read/text/lines.h
