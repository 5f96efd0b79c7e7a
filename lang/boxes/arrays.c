/* The rules for operations on whole arrays. A state whose offset is out of range fails a check, or
 * makes no use of what it reads, so only offsets in range are followed. */
#include "lang/boxes/bounds.h"

enum { SHORT_ARRAY = 256 };

Bounds at_both_ends(Builder *b, const Node *node, const Bounds *args) {
  size_t count = node->args.count;
  Node **lows = NEW_ARRAY(b->arena, Node *, 2 * count), **highs = lows + count;
  for (size_t i = 0; i < count; i++) lows[i] = args[i].low, highs[i] = args[i].high;
  Node *low = ir_like(b, node, lows, count);
  return (Bounds){.low = low, .high = ir_like(b, node, highs, count)};
}

/* For one that only moves elements, at offsets that are points. Flags and sets move with them. */
static Bounds moved(Builder *b, const Node *node, const Bounds *args) {
  size_t count = node->args.count;
  Node **extras = NEW_ARRAY(b->arena, Node *, count);
  bool has_flags = false, has_sets = true;
  for (size_t i = 0; i < count; i++) {
    bool is_offset = i == 1 && node->op != OP_CONCAT;
    has_flags |= args[i].nan != NULL;
    has_sets &= is_offset || args[i].set;
    extras[i] = is_offset ? args[i].low : args[i].set ? args[i].set : args[i].nan;
  }
  Bounds result = at_both_ends(b, node, args);
  for (size_t i = 0; has_flags && i < count; i++)
    if (!extras[i]) extras[i] = ir_zeros(b, KIND_BOOL, node->args.items[i]->count);
  if (has_flags) result.nan = ir_like(b, node, extras, count);
  if (has_sets) result.set = ir_like(b, node, extras, count);
  return result;
}

static Node *any_flag(Builder *b, Bounds x) { return x.nan ? ir_any(b, x.nan) : NULL; }

static Bounds offsets_in_range(Builder *b, Bounds offsets, size_t last) {
  Node *zero = ir_int(b, 0), *most = ir_int(b, (int64_t)last);
  Node *low = ir_clamp(b, offsets.low, zero, most);
  return (Bounds){.low = low, .high = ir_clamp(b, offsets.high, zero, most)};
}

static Bounds part_of(Builder *b, Bounds array, Node *offset, size_t count) {
  Bounds part = {.low = ir_slice(b, array.low, offset, count)};
  part.high = ir_slice(b, array.high, offset, count);
  if (array.nan) part.nan = ir_slice(b, array.nan, offset, count);
  if (array.set) part.set = ir_slice(b, array.set, offset, count);
  return part;
}

/* Reads the hull of the parts at all the offsets, or may write at each of them. */
static Bounds at_every_offset(Pass *pass, const Node *node, const Bounds *args) {
  Builder *b = pass->b;
  bool reads = node->op == OP_SLICE;
  size_t count = reads ? node->count : node->args.items[2]->count;
  Bounds offsets = offsets_in_range(b, args[1], node->args.items[0]->count - count);
  NodeList starts = {0}, yields = {0};
  pack_bounds(pass, node, reads ? empty_bounds(pass, node) : args[0], &starts);
  Grid grid = grid_of(node->args.items[1]->range);
  Node *offset, *loop = for_each_value(b, grid, offsets, &starts, &offset);
  Node **next = loop_carried(loop);
  Bounds value = unpack_bounds(pass, node, &next);
  if (reads) {
    value = bounds_hull(b, value, part_of(b, args[0], offset, count));
  } else {
    Bounds either_part = bounds_hull(b, part_of(b, value, offset, count), args[2]);
    Bounds part = bounds_choose(b, is_closed(b, offsets), args[2], either_part);
    value = moved(b, node, (Bounds[]){value, point(offset), part});
  }
  pack_bounds(pass, node, value, &yields);
  next = ir_for_end(b, loop, yields.items);
  return unpack_bounds(pass, node, &next);
}

/* The same for one element of a short array, with no loop. */
static Bounds at_any_element(Pass *pass, const Node *node, const Bounds *args) {
  Builder *b = pass->b;
  size_t count = node->args.items[0]->count;
  Bounds offsets = offsets_in_range(b, args[1], count - 1);
  Node *all = ir_offsets(b, count), *is_reached = ir_le(b, offsets.low, all);
  is_reached = ir_and(b, is_reached, ir_le(b, all, offsets.high));
  if (node->op == OP_UPDATE) {
    Bounds is_written = {.low = ir_and(b, is_reached, is_closed(b, offsets)), .high = is_reached};
    return bounds_select(b, is_written, args[2], args[0]);
  }
  Bounds read = bounds_choose(b, is_reached, args[0], empty_bounds(pass, node));
  Node *low = ir_reduce(b, OP_MINIMUM, read.low), *high = ir_reduce(b, OP_MAXIMUM, read.high);
  return (Bounds){.low = low, .high = high, .nan = any_flag(b, read)};
}

static Bounds indexed(Pass *pass, const Node *node, const Bounds *args) {
  const Node *array = node->args.items[0];
  if (is_point(args[1])) return moved(pass->b, node, args);
  bool reads_elements = node->op == OP_GATHER || (node->op == OP_SLICE && node->count == 1);
  if (reads_elements && node_is_constant(array) && !known(pass, array)->facts.nan)
    return constant_between(pass, array, offsets_in_range(pass->b, args[1], array->count - 1));
  if (node->op == OP_GATHER) return bound_if_closed(pass, node, args);
  Grid grid = grid_of(node->args.items[1]->range);
  bool is_one =
      node->op == OP_SLICE ? node->count == 1 && !args[0].set : node->args.items[2]->count == 1;
  bool is_dense = grid.stride == 1 && 4 * grid.count >= array->count;
  return is_one && is_dense && array->count <= SHORT_ARRAY ? at_any_element(pass, node, args)
                                                           : at_every_offset(pass, node, args);
}

static Node *is_within(Builder *b, Bounds x, int64_t limit) {
  Node *starts_inside = ir_le(b, ir_int(b, -limit), ir_reduce(b, OP_MINIMUM, x.low));
  return ir_and(b, starts_inside, ir_le(b, ir_reduce(b, OP_MAXIMUM, x.high), ir_int(b, limit)));
}

static Bounds sums(Pass *pass, const Node *node, const Bounds *args) {
  Builder *b = pass->b;
  if (node->op == OP_SCATTER_ADD && !is_point(args[1])) return bound_if_closed(pass, node, args);
  Bounds total = at_both_ends(b, node, args), terms = args[node->args.count - 1];
  if (node->kind == KIND_REAL) {
    Node *nan = any_flag(b, args[0]);
    return real_result(pass, node, total.low, total.high, either(b, nan, any_flag(b, terms)));
  }
  int64_t limit = INT64_MAX / (int64_t)(terms.low->count + 1);
  Node *starts_small = is_within(b, args[0], limit);
  Node *fits = ir_and(b, starts_small, is_within(b, terms, limit));
  return bounds_choose(b, fits, total, bound_if_closed(pass, node, args));
}

/* With x = x.low + dx and y = y.low + dy, a product of matrices moves from that of the lows by
 * x.low dy + dx y.low + dx dy. The sums round differently from the kernel's, so they get slack. */
static Bounds matrix_product(Pass *pass, const Node *node, Bounds x, Bounds y) {
  Builder *b = pass->b;
  Product shape = node->product;
  Node *zero = ir_real(b, 0), *down = zero, *up = zero;
  Node *dx = is_point(x) ? NULL : ir_sub(b, x.high, x.low);
  Node *dy = is_point(y) ? NULL : ir_sub(b, y.high, y.low);
  if (dy) down = ir_matmul(b, ir_min(b, x.low, zero), dy, shape);
  if (dy) up = ir_matmul(b, ir_max(b, x.low, zero), dy, shape);
  if (dx) down = ir_add(b, down, ir_matmul(b, dx, ir_min(b, y.low, zero), shape));
  if (dx) up = ir_add(b, up, ir_matmul(b, dx, ir_max(b, y.low, zero), shape));
  if (dx && dy) up = ir_add(b, up, ir_matmul(b, dx, dy, shape));
  Node *x_size = bound_magnitude(b, x).high;
  Node *size = ir_mul(b, ir_matmul(b, x_size, bound_magnitude(b, y).high, shape), ir_real(b, 4));
  Node *slack = ir_ternary(b, OP_FMA, size, ir_real(b, (double)(shape.inner + 4) * 0x1p-51),
                           ir_real(b, 0x1p-1000));
  slack = ir_select(b, ir_eq(b, up, down), ir_sub(b, size, size), slack);
  Node *base = ir_matmul(b, x.low, y.low, shape), *low = ir_add(b, base, ir_sub(b, down, slack));
  Node *high = ir_add(b, base, ir_add(b, up, slack)), *nan = any_flag(b, x);
  nan = either(b, nan, any_flag(b, y));
  Bounds whole = whole_bounds(pass, node);
  Node *is_lost = is_nan(b, ir_add(b, low, high));
  return bounds_choose(b, is_lost, whole, (Bounds){.low = low, .high = high, .nan = nan});
}

/* A search of the bounds stops beside an element that settles the matter for the true array too. */
static Bounds search(Builder *b, const Bounds *args) {
  Bounds rising = args[0], first = args[1], last = args[2], u = args[3];
  Bounds found = {.low = ir_search(b, rising.high, first.low, last.low, u.low)};
  found.high = ir_search(b, rising.low, first.low, last.low, u.high);
  Node *is_fixed = is_closed(b, first), *nan = either(b, any_flag(b, rising), u.nan);
  is_fixed = ir_and(b, is_fixed, is_closed(b, last));
  if (nan) is_fixed = ir_and(b, is_fixed, ir_not(b, nan));
  return bounds_choose(b, is_fixed, found,
                       (Bounds){.low = ir_min(b, first.low, last.low), .high = last.high});
}

/* `find` is the least of select(deck == card, offsets, none). This gives that comparison if the
 * deck is a permutation in the state, which is sure to hold the card; else NULL. */
static const Node *sure_to_be_found(Pass *pass, const Node *choice) {
  if (choice->op != OP_SELECT || choice->args.items[0]->op != OP_EQ) return NULL;
  const Node *flags = choice->args.items[0];
  for (size_t side = 0; side < 2; side++) {
    const Node *deck = flags->args.items[side], *card = flags->args.items[!side];
    if (known(pass, deck)->is_permutation && card->count == 1 && card->range.low >= 1 &&
        card->range.high <= (int64_t)deck->count)
      return flags;
  }
  return NULL;
}

static Bounds extreme_element(Pass *pass, const Node *node, const Bounds *args) {
  Builder *b = pass->b;
  Bounds extreme = at_both_ends(b, node, args);
  extreme.nan = any_flag(b, args[0]);
  const Node *choice = node->args.items[0];
  const Node *flags =
      node->op == OP_MINIMUM && node->kind == KIND_INT ? sure_to_be_found(pass, choice) : NULL;
  if (!flags) return extreme;
  Node *found = known(pass, choice->args.items[1])->bounds.high;
  Node *possible = ir_select(b, known(pass, flags)->bounds.high, found, extreme.low);
  extreme.high = ir_min(b, extreme.high, ir_reduce(b, OP_MAXIMUM, possible));
  return extreme;
}

Bounds bound_array(Pass *pass, const Node *node, const Bounds *args) {
  Builder *b = pass->b;
  switch (node->op) {
  case OP_FILL:
  case OP_CONCAT: return moved(b, node, args);
  case OP_SLICE:
  case OP_UPDATE:
  case OP_GATHER: return indexed(pass, node, args);
  case OP_MINIMUM:
  case OP_MAXIMUM: return extreme_element(pass, node, args);
  case OP_SUM:
  case OP_CUMULATE:
  case OP_SCATTER_ADD: return sums(pass, node, args);
  case OP_MATMUL: return within_facts(pass, node, matrix_product(pass, node, args[0], args[1]));
  case OP_SEARCH: return search(b, args);
  default: return bound_if_closed(pass, node, args);
  }
}
