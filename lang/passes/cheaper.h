/* Puts operations in forms that give the same bits sooner, given what is known of their arguments.
 */
#pragma once

#include "lang/ir/builder.h"

Function *use_cheaper_forms(const Compiler *compiler, const Function *function);
