# The files of traces/, for Makefile.am.

library_sources += \
	traces/input/input.h \
	traces/store/store.h
