# The files of bench/, for Makefile.am.

bench_sources += \
	bench/bench.h \
	bench/import.c \
	bench/main.c \
	bench/recording.c \
	bench/synthetic.c \
	bench/synthetic.h
