# The files of traces/, for Makefile.am.

library_sources += \
	traces/ferrum/ferrum.h \
	traces/input/input.h \
	traces/json/json.h \
	traces/json/writer.c \
	traces/json/writer.h \
	traces/kineto/kineto.h \
	traces/nsight/nsight.h \
	traces/snapshot/snapshot.h \
	traces/store/store.h
