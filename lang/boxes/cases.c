/* Intervals are exact for an expression that uses each source once, and loose where two operands
 * share one. There the expression is bounded again in each of a few cases, and the hull is taken:
 * for each outcome of a condition, each value of some small ints (the pivots), or each piece of a
 * real. */
#include "lang/boxes/cone.h"

#include <float.h>

enum { FEW_CASES = 64, PIECES = 16 };

static bool has_changed_argument(const Changes *changes, const Node *node) {
  for (size_t i = 0; i < node->args.count; i++)
    if (is_changed(changes, node->args.items[i])) return true;
  return false;
}

/* Bounds the top node again, after some members have changed, and puts all back as it was. */
static Bounds bound_again(Cone *cone, Changes *changes) {
  Pass *pass = cone->pass;
  const Node *top = cone->members[0].known->node;
  for (size_t at = cone->count; at--;) {
    const Member *member = &cone->members[at];
    const Node *node = member->known->node, *source = lookup_source(pass, node);
    if (at && (!member->is_inner || !has_changed_argument(changes, node))) continue;
    bool is_assumed = is_changed(changes, node);
    if (is_assumed && !is_open(pass, node)) continue;
    Bounds bounds = source && is_changed(changes, source) ? bound_by_lookup(pass, node)
                                                          : bound_operation(pass, node);
    if (at && !is_point(bounds) && (is_assumed || member->known->is_sharpened))
      bounds = bounds_meet(pass->b, bounds, member->known->bounds);
    change_bounds(pass, changes, node, bounds);
  }
  Bounds result = opened(pass, top);
  undo_changes(changes);
  return result;
}

typedef struct {
  const Node *node;
  Node **elements; /* the values of the loops that are open */
} Pivot;

static Bounds over_values(Cone *cone, const Pivot *pivots, size_t count, size_t at, size_t element,
                          Bounds so_far) {
  Pass *pass = cone->pass;
  Builder *b = pass->b;
  if (at == count) {
    Changes changes = {0};
    for (size_t i = 0; i < count; i++)
      change_bounds(pass, &changes, pivots[i].node,
                    point(ir_concat(b, pivots[i].elements, pivots[i].node->count)));
    return bounds_hull(b, so_far, bound_again(cone, &changes));
  }
  const Node *top = cone->members[0].known->node, *pivot = pivots[at].node;
  Bounds whole = known(pass, pivot)->bounds, x = {.low = ir_element(b, whole.low, element)};
  x.high = ir_element(b, whole.high, element);
  if (whole.set) x.set = ir_element(b, whole.set, element);
  NodeList starts = {0}, yields = {0};
  pack_bounds(pass, top, so_far, &starts);
  Node *value, *loop = for_each_value(b, grid_of(pivot->range), x, &starts, &value);
  pivots[at].elements[element] = ir_convert(b, value, pivot->kind);
  Node **next = loop_carried(loop);
  bool is_last = element + 1 == pivot->count;
  Bounds before = unpack_bounds(pass, top, &next);
  so_far = over_values(cone, pivots, count, at + is_last, is_last ? 0 : element + 1, before);
  pack_bounds(pass, top, bounds_choose(b, may_take(pass, x, value), so_far, before), &yields);
  next = ir_for_end(b, loop, yields.items);
  return unpack_bounds(pass, top, &next);
}

static Bounds over_pivots(Cone *cone) {
  Arena *arena = cone->pass->b->arena;
  VEC(Pivot) pivots = {0};
  for (size_t at = 0; at < cone->count; at++) {
    const Node *node = cone->members[at].known->node;
    if (cone->members[at].is_pivot)
      vec_push(arena, &pivots, (Pivot){node, NEW_ARRAY(arena, Node *, node->count)});
  }
  Bounds empty = empty_bounds(cone->pass, cone->members[0].known->node);
  return over_values(cone, pivots.items, pivots.count, 0, 0, empty);
}

/* Even near 0 and logarithmic beyond `unit`, so that pieces suit both locations and scales. */
static Node *warped(Builder *b, Op op, Node *x, Node *before, Node *after) {
  Node *size = ir_mul(b, ir_unary(b, op, ir_mul(b, ir_unary(b, OP_ABS, x), before)), after);
  size = ir_min(b, size, ir_real(b, DBL_MAX));
  return ir_select(b, ir_lt(b, x, ir_real(b, 0)), ir_neg(b, size), size);
}

/* The end of a piece. The pieces share their ends, so they cover `x` however these are rounded. */
static Node *cut_at(Builder *b, Bounds x, Node *piece) {
  Node *one = ir_real(b, 1), *unit = ir_mul(b, bound_magnitude(b, x).high, ir_real(b, 0.01));
  unit = ir_clamp(b, unit, ir_real(b, 1e-300), one);
  Node *first = warped(b, OP_LOG1P, x.low, ir_div(b, one, unit), one);
  Node *last = warped(b, OP_LOG1P, x.high, ir_div(b, one, unit), one);
  Node *step = ir_sub(b, ir_div(b, last, ir_real(b, PIECES)), ir_div(b, first, ir_real(b, PIECES)));
  Node *cut = warped(b, OP_EXPM1, ir_ternary(b, OP_FMA, step, piece, first), one, unit);
  cut = ir_select(b, ir_le(b, ir_int(b, PIECES), piece), x.high, ir_min(b, cut, x.high));
  return ir_select(b, ir_and(b, ir_lt(b, ir_int(b, 0), piece), ir_lt(b, x.low, cut)), cut, x.low);
}

static Bounds over_pieces(Cone *cone, const Node *real) {
  Pass *pass = cone->pass;
  Builder *b = pass->b;
  const Node *top = cone->members[0].known->node;
  Bounds x = opened(pass, real);
  NodeList starts = {0}, yields = {0};
  pack_bounds(pass, top, empty_bounds(pass, top), &starts);
  Node *trips = ir_select(b, ir_lt(b, x.low, x.high), ir_int(b, PIECES), ir_int(b, 1));
  Node *loop = ir_for(b, trips, starts.items, starts.count), **next = loop_carried(loop);
  Node *start = cut_at(b, x, loop_turn(loop));
  Bounds piece =
      bounds_hull(b, point(start), point(cut_at(b, x, ir_add(b, loop_turn(loop), ir_int(b, 1)))));
  piece.nan = x.nan;
  Changes changes = {0};
  change_bounds(pass, &changes, real, piece);
  Bounds so_far = unpack_bounds(pass, top, &next);
  pack_bounds(pass, top, bounds_hull(b, so_far, bound_again(cone, &changes)), &yields);
  next = ir_for_end(b, loop, yields.items);
  return unpack_bounds(pass, top, &next);
}

static Bounds over_outcomes(Cone *cone, const Node *condition) {
  Bounds sides[2];
  for (size_t value = 0; value < 2; value++) {
    Changes changes = {0};
    assume(cone->pass, &changes, condition, value);
    sides[value] = bound_again(cone, &changes);
  }
  return bounds_select(cone->pass->b, known(cone->pass, condition)->bounds, sides[1], sides[0]);
}

/* Whether assuming the condition narrows a source that two operands have in common. */
static bool narrows_common_source(Cone *cone, const Node *condition, size_t last) {
  Changes changes = {0};
  assume(cone->pass, &changes, condition, true);
  assume(cone->pass, &changes, condition, false);
  bool narrows = false;
  for (size_t at = 1; at <= last; at++)
    narrows |= is_common(&cone->members[at]) && is_changed(&changes, cone->members[at].known->node);
  undo_changes(&changes);
  return narrows;
}

static const Node *telling_condition(Cone *cone) {
  const Node *top = cone->members[0].known->node, *own = top->args.items[0];
  size_t last = last_meeting(cone);
  if (top->op == OP_SELECT && own->count == 1 && narrows_common_source(cone, own, last)) return own;
  for (size_t at = 1, tried = 0; at <= last && tried < 4; at++) {
    const Node *node = cone->members[at].known->node;
    if (node->kind != KIND_BOOL || node->count != 1) continue;
    if (narrows_common_source(cone, node, last)) return node;
    tried++;
  }
  return NULL;
}

static bool bound_cone(Cone *cone, bool blind, Bounds *bounds) {
  Pass *pass = cone->pass;
  if (!blind && !has_common_source(cone)) return false;
  const Node *condition = blind ? NULL : telling_condition(cone);
  const Node *real = blind || condition ? NULL : common_real(cone);
  bool is_thorough = pass->effort == BOXES_THOROUGH;
  double cases = find_pivots(cone, blind, blind ? BOXES_THOROUGH : pass->effort);
  pass->outcome.could_be_closer |= condition ? cases > 0 : real && !cases;
  if (cases && (!condition || (is_thorough && cases <= FEW_CASES)))
    *bounds = over_pivots(cone);
  else if (condition)
    *bounds = over_outcomes(cone, condition);
  else if (real && is_thorough)
    *bounds = over_pieces(cone, real);
  else
    return false;
  return true;
}

static bool loses_gaps(Pass *pass, const Node *node) {
  if (node->count != 1 || lookup_source(pass, node)) return node->count == 1;
  if (node->op == OP_SLICE) return is_open(pass, node->args.items[1]);
  return may_have_set(pass, node) && op_is_elementwise(node->op) &&
         op_signature(node->op) != SIGNATURE_CHOICE && node->op != OP_TO_INT;
}

bool bound_by_members(Pass *pass, const Node *node, Bounds *bounds) {
  if (!pass->bits_below || !known(pass, node)->is_wide || !loses_gaps(pass, node)) return false;
  Cone cone = {.pass = pass};
  gather_cone(&cone, node);
  if (!cone.members[0].reaches_set) return false;
  double cases = choose_pivots(&cone, true, true);
  if (cases <= 1 || cases > FEW_CASES) return false;
  *bounds = settled(pass, node, over_pivots(&cone));
  return true;
}

bool bound_by_cases(Pass *pass, const Node *node, Bounds *bounds) {
  size_t open = 0;
  for (size_t i = 0; i < node->args.count; i++) open += is_open(pass, node->args.items[i]);
  bool blind = is_blind(pass, node);

  if (open < (blind ? 1U : 2U) || !is_worth_repeating(pass, node)) return false;
  Cone cone = {.pass = pass};
  gather_cone(&cone, node);
  if (!bound_cone(&cone, blind, bounds)) return false;
  *bounds = settled(pass, node, *bounds);
  return true;
}
