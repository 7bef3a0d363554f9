/* SPDX-License-Identifier: GPL-2.0-only */
/* Kept by scripts/layouts/php. Each row is a struct php_layout. */
{ .minor = 2, .globals_current_call = 488, .function_nr_instructions = 80, .function_instructions = 88, .function_source = 152 },
{ .minor = 3, .globals_current_call = 488, .function_nr_instructions = 76, .function_instructions = 80, .function_source = 144 }, /* from published extracts of its headers */
{ .minor = 4, .globals_current_call = 488, .function_nr_instructions = 96, .function_instructions = 104, .function_source = 168 },
{ .minor = 5, .globals_current_call = 512, .function_nr_instructions = 96, .function_instructions = 104, .function_source = 168 },
