core_sources += \
	symbols/pdb/msvc_demangle.h \
	symbols/pdb/pdb.h \
	symbols/pdb/pe.h
