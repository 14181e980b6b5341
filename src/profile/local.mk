core_sources += \
	src/profile/profile.c \
	src/profile/profile.h
