core_sources += \
	src/profile/frame_names.c \
	src/profile/frame_names.h \
	src/profile/jit_code.c \
	src/profile/jit_code.h \
	src/profile/locations.c \
	src/profile/locations.h \
	src/profile/naming.c \
	src/profile/naming.h \
	src/profile/profile.c \
	src/profile/profile.h \
	src/profile/profile_builder.c \
	src/profile/profile_builder.h \
	src/profile/recording.c \
	src/profile/recording.h \
	src/profile/sums.c \
	src/profile/sums.h \
	src/profile/unwinding.c \
	src/profile/unwinding.h
