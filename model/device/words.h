/* The words for the public enums, as rows, messages, key files and workload files spell them. Each
 * list is in the order of its enum, and NULL ends it. */
#pragma once

extern const char *const orr_class_words[],
    *const orr_allocator_words[], *const orr_type_words[],
                                      *const orr_usage_words[],
                                          *const orr_access_words[],
                                              *const orr_op_words[],
                                                  *const orr_phase_words[],
                                                      *const orr_form_words[],
                                                          *const orr_path_words[],
                                                              *const orr_timing_words[];
