# The files of traces/, for Makefile.am.

library_sources += \
	traces/ferrum/ferrum.h \
	traces/input/format.c \
	traces/input/format.h \
	traces/input/input.c \
	traces/input/input.h \
	traces/input/source.c \
	traces/input/source.h \
	traces/json/json.c \
	traces/json/json.h \
	traces/json/number.c \
	traces/json/reader.h \
	traces/json/repairs.c \
	traces/json/repairs.h \
	traces/json/scan.h \
	traces/json/string.c \
	traces/json/vocabulary.h \
	traces/json/writer.c \
	traces/json/writer.h \
	traces/kineto/event.c \
	traces/kineto/event.h \
	traces/kineto/kineto.c \
	traces/kineto/kineto.h \
	traces/kineto/memory.c \
	traces/kineto/memory.h \
	traces/kineto/translate.c \
	traces/kineto/translate.h \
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
