# The files of doc/, for Makefile.am.
