/* One turn's noise is a long chain of dependent instructions, and shares a block with the next
 * turn's. So a counted loop gets its noise, and its Normals, from rows that are made beforehand. */
#pragma once

#include "lang/ir/builder.h"

/* With many lanes, a long loop is cut into stretches whose rows stay in the cache. */
Function *draw_noise_in_rows(const Compiler *compiler, const Function *function, bool has_one_lane);
