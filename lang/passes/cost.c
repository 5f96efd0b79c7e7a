#include "lang/passes/cost.h"

enum { UNKNOWN_TRIPS = 8, COSTLY = 7 };

static double element_cost(const Node *node) {
  switch (node->op) {
  case OP_DIV:
  case OP_LOGISTIC_FROM: return 2;
  case OP_SQRT:
  case OP_MOD:
  case OP_QUOTIENT:
  case OP_GATHER: return 4;
  case OP_EXP:
  case OP_LOG:
  case OP_LOG_UNIT:
  case OP_DECAY:
  case OP_SOFTPLUS_FROM: return 7;
  case OP_LOG1P:
  case OP_LOGISTIC:
  case OP_SOFTPLUS:
  case OP_NOISE:
  case OP_BLOCK: return 12;
  case OP_PAIRS: return 6;
  case OP_EXPM1:
  case OP_SIN:
  case OP_COS:
  case OP_TAN:
  case OP_ATAN:
  case OP_TANH:
  case OP_PROBIT:
  case OP_SEARCH: return 25;
  case OP_POW:
  case OP_GAMMA:
  case OP_DRAW: return 50;
  case OP_LGAMMA:
  case OP_ERFC:
  case OP_ROUTINE: return 200;
  case OP_MATMUL: return (double)node->product.inner / 2;
  case OP_SUM:
  case OP_PRODUCT:
  case OP_MINIMUM:
  case OP_MAXIMUM: return (double)node->args.items[0]->count;
  default: return 1;
  }
}

double node_cost(const Node *node) {
  if (node->op == OP_UPDATE) return (double)node->args.items[2]->count;
  if (!node_is_control(node)) return element_cost(node) * (double)node->count;
  double cost = 1;
  for (size_t k = 0; k < 2 && node->bodies[k]; k++) cost += region_cost(node->bodies[k]);
  if (node->op == OP_IF) return cost;
  bool is_counted = node->op == OP_FOR && node_is_constant(node->args.items[0]);
  return cost * (is_counted ? (double)node->args.items[0]->words[0].i : UNKNOWN_TRIPS);
}

double region_cost(const Region *region) {
  double cost = 0;
  for (size_t i = 0; i < region->nodes.count; i++) cost += node_cost(region->nodes.items[i]);
  return cost;
}

bool node_is_costly(const Node *node) { return element_cost(node) >= COSTLY; }
