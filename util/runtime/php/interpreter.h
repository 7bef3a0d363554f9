/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds PHP in a file and in a process, and names the functions of its frames.
 *
 * A symbol is PHP_SYMBOL_PREFIX and the function's name, and then a colon and its file if it has
 * one: "php::App\Cart::total:/app/cart.php". A name has colons only in pairs.
 */
#ifndef LIVEPERF_RUNTIME_PHP_INTERPRETER_H
#define LIVEPERF_RUNTIME_PHP_INTERPRETER_H

#include "runtime/walk/interpreter.h"

#define PHP_SYMBOL_PREFIX "php::"

extern const struct interpreter_ops php_interpreter;

#endif
