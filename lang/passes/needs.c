#include "lang/passes/needs.h"

#include "lang/ir/builder.h"

typedef struct {
  Arena *arena;
  Map needed;
  NodeList pending;
} Search;

static void need(Search *search, Node *node) {
  if (!node || node_is_constant(node) || map_get(&search->needed, node)) return;
  map_put(search->arena, &search->needed, node, node);
  vec_push(search->arena, &search->pending, node);
}

static void need_if_it_can_fail(void *search, Node *node) {
  if (node_may_fail(node)) need(search, node);
}

static void need_sources_of_result(Search *search, const Node *result) {
  Node *owner = result->args.items[0];
  need(search, owner);
  for (size_t k = 0; k < 2 && owner->bodies[k]; k++)
    need(search, owner->bodies[k]->yields.items[result->index]);
  if (owner->op != OP_IF) need(search, loop_starts(owner)[result->index]);
}

static void need_sources(Search *search, const Node *node) {
  Node *owner = node->region->owner;
  need(search, owner);
  if (node->op == OP_RESULT)
    need_sources_of_result(search, node);
  else if (node->op == OP_WHILE)
    need(search, node->bodies[0]->yields.items[node->results.count]);
  else if (node_is_control(node))
    need(search, node->args.items[0]);
  else if (node->op == OP_PARAM && owner && node->index)
    need(search, owner->results.items[node->index - 1]);
  else
    for (size_t i = 0; i < node->args.count; i++) need(search, node->args.items[i]);
}

Map find_needs(Arena *arena, const Function *function) {
  Search search = {.arena = arena};
  const Region *body = function->body;
  for (size_t i = 0; i < body->yields.count; i++) need(&search, body->yields.items[i]);
  region_walk(body, need_if_it_can_fail, &search);
  while (search.pending.count) need_sources(&search, search.pending.items[--search.pending.count]);
  return search.needed;
}
