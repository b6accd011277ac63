/* The temporary folders that tests run in. */
#pragma once

/* Around the whole run, so that a failed test's folder goes too. */
void test_folders_create(void);
void test_folders_remove(void);

/* Around each test. */
void test_folder_enter(void);
void test_folder_leave(void);
