/* Writes pickles from Python literals, so that fixtures can be read. */
#pragma once

/* `literal` has dicts, lists, tuples, integers, True, False and 'strings' without escapes. An
 * integer followed by M is in MiB. Returns `name`. */
const char *test_write_pickle(const char *name, const char *literal);
