core_sources += \
	symbols/pdb/msvc_decoder.h \
	symbols/pdb/msvc_demangle.c \
	symbols/pdb/msvc_demangle.h \
	symbols/pdb/msvc_type.c \
	symbols/pdb/pdb.h \
	symbols/pdb/pe.h
