/* Tells what a file is from its first bytes. */
#pragma once

#include "traces/input/input.h"

/* `head` is inflated and, if it is text, UTF-8; `whole` says that the file has no more. A refusal
 * says what the file is and what to do. */
bool orr_format_detect(const char *path, const char *head, size_t size, bool whole,
                       OrrFormat *out_format, GError **error);
