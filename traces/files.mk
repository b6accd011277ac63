# The files of traces/, for Makefile.am.

library_sources += \
	traces/ferrum/ferrum.h \
	traces/input/input.h \
	traces/json/json.h \
	traces/json/writer.c \
	traces/json/writer.h \
	traces/kineto/kineto.h \
	traces/nsight/host.c \
	traces/nsight/memory.c \
	traces/nsight/nsight.c \
	traces/nsight/nsight.h \
	traces/nsight/reader.c \
	traces/nsight/reader.h \
	traces/nsight/scan.c \
	traces/nsight/scan.h \
	traces/nsight/work.c \
	traces/snapshot/snapshot.h \
	traces/store/database.c \
	traces/store/draft.c \
	traces/store/draft.h \
	traces/store/load.c \
	traces/store/schema.c \
	traces/store/schema.h \
	traces/store/store.c \
	traces/store/store.h \
	traces/store/writer.c \
	traces/store/writer.h \
	traces/table/printer.h

assets += \
	traces/store/schema/base.sql \
	traces/store/schema/batches.sql \
	traces/store/schema/causes.sql \
	traces/store/schema/host.sql \
	traces/store/schema/memory.sql \
	traces/store/schema/run.sql \
	traces/store/schema/work.sql
