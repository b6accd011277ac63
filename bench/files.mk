# The files of bench/, for Makefile.am.

bench_sources += \
	bench/bench.h \
	bench/main.c \
	bench/recording.c
