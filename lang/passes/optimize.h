/* Makes a function cheaper without changing a bit of its results, or its errors. */
#pragma once

#include "lang/ir/builder.h"

/* Narrows ranges through loops, drops the checks that they prove and the code that nothing needs,
 * and takes out of loops what does not change in them. Draws stay as they are. */
Function *optimize(const Compiler *compiler, const Function *function);

/* The same, and also: selects for small branches, tables for functions of a small int, and noise in
 * rows. */
Function *optimize_for_engine(const Compiler *compiler, const Function *function, bool has_one_lane,
                              size_t chains);
