/* Julia's operator is used where it means what the body's does: arithmetic wraps, and nothing is fused. Every other
 * operation is a function of julia/operations.jl over Julia's intrinsics, which no overlay can reach. */
#include "julia/translate.h"

#include "julia/atomic.h"
#include "julia/spell.h"

#include <ctype.h>

struct PendingHelper {
  const char *name;
  const Function *function; /* or else one of the next three */
  Impl *impl;
  const ConstantTable *table;
  Hook hook;
};

/* One function, while it is being written. */
typedef struct {
  Translation *translation;
  Arena *arena;
  const Function *function;
  const char **names; /* of its locals */
  Table taken;
  Strings declared; /* locals that are first given a value in a loop, whose scope that would be */
  unsigned loops;
  Text text;
} Writer;

/* What Julia defines its shifts, and its conversions of 128 bits to floats, by. */
#define SHIFT_PARTS " << >> >>> <= < - unsigned ifelse rem % UInt UInt64 Int Int64 "
#define WIDE_PARTS SHIFT_PARTS "+ & | ~ == abs leading_zeros trailing_zeros Float64 "

static const struct {
  const char *function; /* foible_FUNCTION; by default the operation's own name */
  const char *symbol;   /* Julia's operator */
  const char *rests_on; /* the others that Julia defines it by, each between spaces */
} spellings[OP_COUNT] = {
    [OP_ADD] = {"add", "+", NULL},
    [OP_SUB] = {"sub", "-", NULL},
    [OP_MUL] = {"mul", "*", NULL},
    [OP_DIVIDE] = {"divide", "/", NULL},
    [OP_FLOOR_DIV] = {"floor_div", NULL, NULL},
    [OP_FLOOR_MOD] = {"floor_mod", NULL, NULL},
    [OP_POWER] = {"power", NULL, NULL},
    [OP_NEGATE] = {"negate", "-", NULL},
    [OP_AND] = {"and", "&", NULL},
    [OP_OR] = {"or", "|", NULL},
    [OP_XOR] = {"xor", "⊻", " xor "},
    [OP_INVERT] = {"invert", "~", NULL},
    [OP_SHL] = {"shl", "<<", SHIFT_PARTS},
    [OP_SHR] = {"lshr", ">>>", SHIFT_PARTS},
    [OP_LSHR] = {"lshr", ">>>", SHIFT_PARTS},
    [OP_ASHR] = {"ashr", ">>", SHIFT_PARTS},
    [OP_EQ] = {"eq", "==", NULL},
    [OP_NE] = {"ne", "!=", " == "},
    [OP_LT] = {"lt", "<", NULL},
    [OP_LE] = {"le", "<=", NULL},
    [OP_GT] = {"gt", ">", " < "},
    [OP_GE] = {"ge", ">=", " <= "},
};

/* How tightly an expression's text holds together. */
typedef enum { LOOSE, TEST, ATOM } Grip;

typedef struct {
  const char *text;
  Grip grip;
} Phrase;

static Phrase phrase(Writer *w, const Expr *expr);

#define SAY(grip, ...) ((Phrase){arena_printf(w->arena, __VA_ARGS__), grip})

static const char *held(Writer *w, const Expr *expr, Grip needed) {
  const Phrase said = phrase(w, expr);
  return said.grip >= needed ? said.text : arena_printf(w->arena, "(%s)", said.text);
}

/* An assignment would read as a keyword argument, or a field's name. */
static const char *argument(Writer *w, const Expr *expr) {
  return held(w, expr, expr->kind == EXPR_BIND ? ATOM : LOOSE);
}

static const char *arguments(Writer *w, Exprs exprs) {
  Strings texts = {0};
  EACH (expr, exprs)
    PUSH(w->arena, texts, argument(w, *expr));
  return strings_join(w->arena, texts, ", ");
}

static const char *type_of(const Writer *w, const Type *type) {
  return spell_type(w->arena, w->translation->selection->backend, type);
}

static Phrase refuse(Translation *translation, Place place, const char *what) {
  Diags *diags = translation->job->diags;
  diag_error(diags, "unsupported", place, "%s cannot be exported to Julia", what)->help =
      "give the definition's `julia` field a `body` in Julia source";
  return (Phrase){"nothing", ATOM};
}

static Place place_of(const Writer *w, const Expr *expr) { return source_place(w->function->source, expr->at); }

/* ---- Names ---- */

static const char *fresh_name(Arena *arena, Table *taken, const char *wanted) {
  const char *name = wanted;
  for (unsigned suffix = 2; table_get(taken, name); suffix++)
    name = arena_printf(arena, "%s_%u", wanted, suffix);
  table_put(arena, taken, name, (void *)name);
  return name;
}

static const char *local_name(Writer *w, const Local *local) {
  if (!w->names[local->index]) {
    w->names[local->index] = fresh_name(w->arena, &w->taken, local->name ? spell_name(w->arena, local->name) : "t");
    if (w->loops)
      PUSH(w->arena, w->declared, w->names[local->index]);
  }
  return w->names[local->index];
}

/* Two underscores keep these apart from the operations. */
static const char *helper_name(Translation *translation, const void *key, struct PendingHelper helper) {
  Arena *arena = translation->job->arena;
  const char *name = table_get_at(&translation->names, key);
  if (name)
    return name;
  helper.name = fresh_name(arena, &translation->taken,
                           arena_printf(arena, "foible__%s", spell_name(arena, helper.name ? helper.name : "helper")));
  table_put_at(arena, &translation->names, key, (void *)helper.name);
  PUSH(arena, translation->pending, helper);
  return helper.name;
}

const char *translate_as_helper(Translation *translation, const Quirk *quirk, Impl *device) {
  const char *name = quirk_lowered_name(quirk, translation->job->arena);
  return helper_name(translation, device, (struct PendingHelper){.name = name, .impl = device});
}

/* ---- Expressions ---- */

static bool is_overlaid(const Writer *w, const char *name) {
  return name && strings_contain(w->translation->overlaid, name);
}

static bool overlays_any(const Writer *w, const char *names) {
  EACH (name, w->translation->overlaid)
    if (names && strstr(names, arena_printf(w->arena, " %s ", *name)))
      return true;
  return false;
}

/* A literal such as Int32(5) is a call of that constructor. */
static Phrase literal(Writer *w, const Expr *expr) {
  const char *text = spell_number(w->arena, expr);
  const char *type = type_of(w, expr->type);
  if (is_overlaid(w, type) && string_starts(text, type))
    return SAY(ATOM, "foible_convert(%s, %s", type, text + strlen(type) + strlen("("));
  return (Phrase){text, ATOM};
}

static bool has_operators(const Type *type) { return !type->lane && type != &type_bf16; }

/* Julia's `<<` by a negative count keeps the sign, and its `>>` keeps it only for a signed type. */
static bool operator_fits(const Writer *w, const Expr *expr) {
  const bool is_signed = expr->operands.items[0]->type->is_signed;
  if (!has_operators(expr->operands.items[0]->type) || !spellings[expr->op].symbol ||
      is_overlaid(w, spellings[expr->op].symbol) || overlays_any(w, spellings[expr->op].rests_on))
    return false;
  if (expr->op != OP_SHL)
    return expr->op != OP_ASHR || is_signed;
  const Expr *count = expr->operands.items[1];
  return !is_signed || !count->type->is_signed || (count->kind == EXPR_NUMBER && count->bits <= INT8_MAX);
}

static Phrase operation(Writer *w, const Expr *expr) {
  const char *symbol = spellings[expr->op].symbol;
  const char *function = spellings[expr->op].function;
  const bool has_lanes = expr->operands.items[0]->type->lane;
  if (has_lanes && !expr->type->lane)
    return SAY(ATOM, "foible_lane_pairs(foible_%s, %s)", op_infos[expr->op].name, arguments(w, expr->operands));
  if (!operator_fits(w, expr))
    return SAY(ATOM, expr->type->lane ? "foible_lanes(foible_%s, %s)" : "foible_%s(%s)",
               function ? function : op_infos[expr->op].name, arguments(w, expr->operands));
  const char *left = held(w, expr->operands.items[0], ATOM);
  if (expr->operands.count == 1) /* -0x01 is no literal in Julia, so the sign stays an operator */
    return SAY(LOOSE, isdigit(*left) ? "%s(%s)" : "%s%s", symbol, left);
  const Expr *right = expr->operands.items[1];
  if (expr->op == OP_EQ && right->type == &type_bool && right->kind == EXPR_NUMBER && !right->bits)
    return SAY(TEST, "!%s", left);
  return SAY(expr->type == &type_bool ? TEST : LOOSE, "%s %s %s", left, symbol, held(w, right, ATOM));
}

static Phrase conversion(Writer *w, const Expr *expr) {
  const Expr *value = expr->operands.items[0];
  if (value->type == &type_never || value->type == expr->type)
    return phrase(w, value);
  if (expr->type->lane && !value->type->lane)
    return SAY(ATOM, "foible_splat(%s, Base.Val(%zu))", argument(w, value), expr->type->length);
  const char *to = type_of(w, type_scalar(expr->type));
  const bool to_float = type_scalar(expr->type)->kind == TYPE_FLOAT;
  const bool saturates = !to_float && type_scalar(value->type)->kind == TYPE_FLOAT;
  const char *function = saturates ? "foible_saturate" : "foible_convert";
  if (expr->type->lane)
    return SAY(ATOM, "foible_lanes(x -> %s(%s, x), %s)", function, to, argument(w, value));
  if (saturates || !has_operators(expr->type) || !has_operators(value->type))
    return SAY(ATOM, "%s(%s, %s)", function, to, argument(w, value));
  const char *rests_on = !to_float ? " rem % " : value->type->bits > 64 ? WIDE_PARTS "Float32 " : " Float32 ";
  if (overlays_any(w, rests_on) || (to_float && is_overlaid(w, to)))
    return SAY(ATOM, "foible_convert(%s, %s)", to, argument(w, value));
  return to_float ? SAY(ATOM, "%s(%s)", to, argument(w, value)) : SAY(LOOSE, "%s %% %s", held(w, value, ATOM), to);
}

static bool is_truth(const Expr *expr, bool truth) {
  return expr->kind == EXPR_NUMBER && expr->type == &type_bool && (expr->bits != 0) == truth;
}

static Phrase selection(Writer *w, const Expr *expr) {
  const Expr *const *parts = expr->operands.items;
  const char *condition = held(w, parts[0], TEST);
  if (is_truth(parts[1], false) && is_truth(parts[2], true))
    return SAY(TEST, "!%s", held(w, parts[0], ATOM));
  if (is_truth(parts[2], false))
    return SAY(LOOSE, "%s && %s", condition, held(w, parts[1], TEST));
  if (is_truth(parts[1], true))
    return SAY(LOOSE, "%s || %s", condition, held(w, parts[2], TEST));
  const char *then = held(w, parts[1], TEST);
  return SAY(LOOSE, "%s ? %s : %s", condition, then, held(w, parts[2], TEST));
}

static const char *field_name(const Writer *w, const Type *type, size_t index) {
  const char *name = type->fields.items[index].name;
  return name ? spell_name(w->arena, name) : NULL;
}

static Phrase construction(Writer *w, const Expr *expr) {
  if (!expr->operands.count && expr->type->lane)
    return (Phrase){spell_zero(w->arena, w->translation->selection->backend, expr->type), ATOM};
  if (expr->type->lane)
    return SAY(ATOM, "foible_vector(%s)", arguments(w, expr->operands));
  Strings members = {0};
  for (size_t i = 0; i < expr->type->fields.count; i++) {
    const char *name = field_name(w, expr->type, i);
    const char *value = i < expr->operands.count ? argument(w, expr->operands.items[i])
                                                 : spell_zero(w->arena, w->translation->selection->backend,
                                                              expr->type->fields.items[i].type);
    PUSH(w->arena, members, name ? arena_printf(w->arena, "%s = %s", name, value) : value);
  }
  return SAY(ATOM, "(%s%s)", strings_join(w->arena, members, ", "), members.count == 1 ? "," : "");
}

static Phrase member(Writer *w, const Expr *expr) {
  if (expr->operands.items[0]->type->lane)
    return SAY(ATOM, "%s(%s)", expr->kind == EXPR_INSERT ? "foible_with_lane" : "foible_lane",
               arguments(w, expr->operands));
  const char *name = field_name(w, expr->operands.items[0]->type, expr->index);
  const char *whole = held(w, expr->operands.items[0], ATOM);
  if (expr->kind == EXPR_INSERT)
    return SAY(ATOM, "merge(%s, (%s = %s,))", whole, name, argument(w, expr->operands.items[1]));
  return name ? SAY(ATOM, "%s.%s", whole, name) : SAY(ATOM, "%s[%zu]", whole, expr->index + 1);
}

static Phrase address(Writer *w, const Expr *expr) {
  const Expr *pointer = expr->operands.items[0];
  const char *base = held(w, pointer, ATOM);
  if (expr->kind == EXPR_MEMBER)
    base = arena_printf(w->arena, "reinterpret(%s, %s)", type_of(w, expr->type), base);
  if (expr->operands.count == 1)
    return SAY(LOOSE, "%s + %zu", base, pointer->type->element->fields.items[expr->index].offset);
  return SAY(LOOSE, "%s + %zu * %s", base, expr->type->element->size, held(w, expr->operands.items[1], ATOM));
}

static Phrase outside(Writer *w, const Impl *impl, const char *values) {
  if (impl->kind == IMPL_ASM)
    return refuse(w->translation, impl->place, "inline assembly");
  const Signature *signature = impl->signature;
  Strings types = {0};
  EACH (param, signature->params)
    PUSH(w->arena, types, type_of(w, *param));
  const char *name = arena_printf(w->arena, "%s%s", impl->kind == IMPL_EXTERN ? "extern " : "", impl->name);
  const Phrase call =
      SAY(ATOM, "ccall(%s, llvmcall, %s, (%s%s)%s%s)", spell_string(w->arena, name), type_of(w, signature->result),
          strings_join(w->arena, types, ", "), types.count == 1 ? "," : "", types.count ? ", " : "", values);
  return signature->never ? SAY(ATOM, "(%s; throw(nothing))", call.text) : call;
}

/* One with no signature takes nothing, though its arguments are evaluated. */
static Phrase quirk_call(Writer *w, const Expr *expr) {
  Translation *translation = w->translation;
  const Quirk *winner = select_winner(translation->selection, expr->quirk);
  if (!winner)
    return refuse(translation, place_of(w, expr), "a call of a quirk that does not apply here");
  const char *name = translate_as_helper(translation, winner, select_device(winner, translation->selection->backend));
  if (winner->signature)
    return SAY(ATOM, "%s(%s)", name, arguments(w, expr->operands));
  Text before = {.arena = w->arena};
  EACH (operand, expr->operands)
    if ((*operand)->effects)
      text_printf(&before, "%s; ", phrase(w, *operand).text);
  return SAY(ATOM, before.size ? "(%s%s())" : "%s%s()", text_string(&before), name);
}

static Phrase call(Writer *w, const Expr *expr) {
  Translation *translation = w->translation;
  const Hook hook = (Hook)expr->index;
  const char *name = NULL;
  if (expr->kind == EXPR_CALL)
    name = helper_name(translation, expr->function,
                       (struct PendingHelper){.name = expr->function->name, .function = expr->function});
  else if (hook < HOOK_STOP && translation->package->hooks[hook])
    name = helper_name(translation, (const void *)&program_hook_names[hook],
                       (struct PendingHelper){.name = program_hook_names[hook], .hook = hook});
  else
    return refuse(translation, place_of(w, expr),
                  arena_printf(w->arena, "q.%s, which q.julia_package does not give,", program_hook_names[hook]));
  return SAY(ATOM, "%s(%s)", name, arguments(w, expr->operands));
}

static Phrase atomic(Writer *w, const Expr *expr) {
  Strings types = {0}, values = {0};
  EACH (operand, expr->operands) {
    const bool is_address = !types.count;
    PUSH(w->arena, types, type_of(w, is_address ? &type_u64 : (*operand)->type));
    PUSH(w->arena, values,
         arena_printf(w->arena, is_address ? ", reinterpret(UInt64, %s)" : ", %s", argument(w, *operand)));
  }
  const char *ir = atomic_spell_ir(w->arena, w->translation->selection->backend, expr);
  return SAY(ATOM, "Base.llvmcall(%s, %s, Tuple{%s}%s)", spell_string(w->arena, ir), type_of(w, expr->type),
             strings_join(w->arena, types, ","), strings_join(w->arena, values, ""));
}

static Phrase lookup(Writer *w, const Expr *expr) {
  const struct PendingHelper table = {.name = "table", .table = expr->table};
  return SAY(ATOM, "%s(%s)", helper_name(w->translation, expr->table, table), arguments(w, expr->operands));
}

static bool has_no_julia_type(const Type *type) {
  return type && (type_mentions(type, type_f80.name) || type_mentions(type, type_f128.name));
}

static Phrase phrase(Writer *w, const Expr *expr) {
  if (has_no_julia_type(expr->type))
    return refuse(w->translation, place_of(w, expr), expr->type->name);
  switch (expr->kind) {
  case EXPR_NUMBER:
    return literal(w, expr);
  case EXPR_LOCAL:
    return (Phrase){local_name(w, expr->local), ATOM};
  case EXPR_BIND: {
    const char *value = phrase(w, expr->operands.items[0]).text;
    return SAY(LOOSE, "%s = %s", local_name(w, expr->local), value);
  }
  case EXPR_OP:
    return operation(w, expr);
  case EXPR_CONVERT:
    return conversion(w, expr);
  case EXPR_BITCAST:
    return SAY(ATOM, "reinterpret(%s, %s)", type_of(w, expr->type), arguments(w, expr->operands));
  case EXPR_SELECT:
    return selection(w, expr);
  case EXPR_BUILD:
    return construction(w, expr);
  case EXPR_EXTRACT:
  case EXPR_INSERT:
    return member(w, expr);
  case EXPR_OFFSET:
  case EXPR_MEMBER:
    return address(w, expr);
  case EXPR_LOAD:
  case EXPR_STORE:
    if (expr->ordering != ORDER_NONE)
      return atomic(w, expr);
    return SAY(ATOM, "%s(%s)", expr->kind == EXPR_LOAD ? "unsafe_load" : "unsafe_store!", arguments(w, expr->operands));
  case EXPR_ATOMIC:
    return atomic(w, expr);
  case EXPR_LOOKUP:
    return lookup(w, expr);
  case EXPR_CALL:
  case EXPR_HOOK:
    return call(w, expr);
  case EXPR_QUIRK:
    return quirk_call(w, expr);
  case EXPR_OUTSIDE:
    return outside(w, expr->impl, arguments(w, expr->operands));
  case EXPR_THROW:
    return SAY(ATOM, "@gputhrow(%s, %s)", spell_string(w->arena, expr->text), spell_string(w->arena, expr->reason));
  default:
    return refuse(w->translation, place_of(w, expr), "a string");
  }
}

/* ---- Statements ---- */

static void write_block(Writer *w, Block block, int depth);

static void write_line(Writer *w, int depth, const char *start, const char *rest) {
  text_printf(&w->text, "%*s%s%s\n", 4 * depth, "", start, rest);
}

static void write_if(Writer *w, const Stmt *stmt, int depth) {
  for (const char *keyword = "if ";; keyword = "elseif ", stmt = stmt->otherwise.items) {
    write_line(w, depth, keyword, argument(w, stmt->value));
    write_block(w, stmt->body, depth + 1);
    if (stmt->otherwise.count != 1 || stmt->otherwise.items[0].kind != STMT_IF)
      break;
  }
  if (stmt->otherwise.count)
    write_line(w, depth, "else", "");
  write_block(w, stmt->otherwise, depth + 1);
  write_line(w, depth, "end", "");
}

static void write_evaluation(Writer *w, const Expr *expr, int depth) {
  if (expr->kind == EXPR_THROW)
    write_line(w, depth, arena_printf(w->arena, "@gputhrow %s ", spell_string(w->arena, expr->text)),
               spell_string(w->arena, expr->reason));
  else if (expr->kind != EXPR_INVARIANT)
    write_line(w, depth, phrase(w, expr).text, "");
}

static void write_block(Writer *w, Block block, int depth) {
  EACH (stmt, block)
    switch (stmt->kind) {
    case STMT_EVALUATE:
      write_evaluation(w, stmt->value, depth);
      break;
    case STMT_IF:
      write_if(w, stmt, depth);
      break;
    case STMT_LOOP:
      write_line(w, depth, "while true", "");
      w->loops++;
      write_block(w, stmt->body, depth + 1);
      w->loops--;
      write_line(w, depth, "end", "");
      break;
    case STMT_BREAK:
      write_line(w, depth, "break", "");
      break;
    case STMT_RETURN:
      write_line(w, depth, "return ", stmt->results->count ? arguments(w, *stmt->results) : "nothing");
    }
}

/* ---- Functions ---- */

static Writer writer_for(Translation *translation, const Function *function) {
  Arena *arena = translation->job->arena;
  return (Writer){.translation = translation, .arena = arena, .function = function, .text.arena = arena};
}

static Translated translate_function(Translation *translation, const Function *function) {
  Writer w = writer_for(translation, function);
  const Signature *signature = function->signature;
  const Block body = function->body;
  Translated result = {0};
  w.names = NEW_ARRAY(w.arena, const char *, function->locals.count);
  for (size_t i = 0; signature && i < signature->params.count; i++)
    PUSH(w.arena, result.params, local_name(&w, function->locals.items[i]));
  write_block(&w, body, 1);
  if (function->returns && !(signature && signature->result) &&
      (!body.count || body.items[body.count - 1].kind != STMT_RETURN))
    write_line(&w, 1, "return nothing", "");
  result.statements = text_string(&w.text);
  if (w.declared.count)
    result.statements = arena_printf(w.arena, "    local %s\n%s", strings_join(w.arena, w.declared, ", "), w.text.data);
  return result;
}

Translated translate_device(Translation *translation, Impl *device) {
  const Signature *signature = device->signature;
  for (size_t i = 0; signature && i <= signature->params.count; i++) {
    const Type *type = i ? signature->params.items[i - 1] : signature->result;
    if (has_no_julia_type(type))
      return (Translated){.statements = refuse(translation, device->place, type->name).text};
  }
  if (device->kind == IMPL_LUA) {
    const Function *function = body_of(translation->program, device, translation->job->diags);
    return function ? translate_function(translation, function) : (Translated){.statements = ""};
  }
  Writer w = writer_for(translation, NULL);
  Translated result = {0};
  for (size_t i = 0; i < device->signature->params.count; i++)
    PUSH(w.arena, result.params, arena_printf(w.arena, "x%zu", i + 1));
  write_line(&w, 1, "return ", outside(&w, device, strings_join(w.arena, result.params, ", ")).text);
  result.statements = text_string(&w.text);
  return result;
}

static void write_table(Text *text, const char *name, const ConstantTable *table) {
  enum { ITEMS_IN_LINE = 8 };
  text_printf(text, "function %s(index::UInt64)\n    items = (", name);
  for (size_t i = 0; i < table->length; i++) {
    const Expr item = {.type = table->element,
                       .bits = table->integers ? table->integers[i] : 0,
                       .literal.real = table->integers ? 0 : table->reals[i]};
    text_printf(text, "%s%s,", i % ITEMS_IN_LINE ? " " : "\n        ", spell_number(text->arena, &item));
  }
  text_puts(text, "\n    )\n    return foible_item(items, index)\nend\n\n");
}

static void write_helper(Translation *translation, Text *text, struct PendingHelper helper) {
  Arena *arena = text->arena;
  if (helper.table) {
    write_table(text, helper.name, helper.table);
    return;
  }
  if (!helper.function && !helper.impl) {
    text_printf(text,
                helper.hook == HOOK_BARRIER
                    ? "@inline %s() = (%s; nothing)\n\n"
                    : "@inline function %s(axis::UInt32)\n    dimension = axis + 1\n    return (%s) %% UInt32\nend\n\n",
                helper.name, translation->package->hooks[helper.hook]);
    return;
  }
  const Signature *signature = helper.impl ? helper.impl->signature : helper.function->signature;
  Translated body =
      helper.impl ? translate_device(translation, helper.impl) : translate_function(translation, helper.function);
  for (size_t i = 0; i < body.params.count; i++)
    body.params.items[i] = arena_printf(arena, "%s::%s", body.params.items[i],
                                        spell_type(arena, translation->selection->backend, signature->params.items[i]));
  text_printf(text, "%sfunction %s(%s)\n%send\n\n", !signature || signature->never ? "@noinline " : "", helper.name,
              strings_join(arena, body.params, ", "), body.statements);
}

const char *translate_helpers(Translation *translation) {
  Text text = {.arena = translation->job->arena};
  for (size_t i = 0; i < translation->pending.count; i++) /* the list grows meanwhile */
    write_helper(translation, &text, translation->pending.items[i]);
  return text_string(&text);
}
