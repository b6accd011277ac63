# The files of bench/, for Makefile.am.
