/* Vectors, and tables in constant memory: building and indexing them. An index that is not known is checked. */
#include "body/typer.h"

static const Expr *number(Typer *typer, size_t value, const char *at) {
  return typer_as(typer, typer_literal(typer, literal_integer(false, value), NULL, at), &type_u64, "a length");
}

/* A u64 below `length`: an EXPR_NUMBER if it is known. */
static const Expr *checked_index(Typer *typer, const Expr *key, size_t length) {
  const char *at = key->at;
  key = typer_firm(typer, key);
  if (expr_failed(key))
    return key;
  if (key->type->kind != TYPE_INT)
    return typer_reject(typer, at, "index it from 0, by an integer", "an index cannot be %s",
                        typer_describe(typer, key));
  const Uint128 most = ~(Uint128)0 >> (128 - key->type->bits + key->type->is_signed);
  if (key->kind == EXPR_NUMBER && (key->bits >= length || key->bits > most))
    return typer_reject(typer, at, "indices count from 0", "this index is not below the length, %zu", length);
  if (key->kind == EXPR_NUMBER)
    return number(typer, (size_t)key->bits, at);
  if (!key->type->is_signed && most < length)
    return typer_convert(typer, key, &type_u64, at);
  /* A negative index becomes a large one. */
  const Type *wide = key->type->bits > 64 ? &type_u128 : &type_u64;
  const Local *index = typer_local(typer, NULL, wide);
  const Expr *is_within = typer_op2(typer, OP_LT, typer_bind(typer, index, typer_convert(typer, key, wide, at)),
                                    typer_literal(typer, literal_integer(false, length), NULL, at), at);
  Expr *throw = typer_make(typer, EXPR_THROW, &type_never, at, NULL, NULL);
  throw->text = "BoundsError";
  throw->reason = "an index is out of range";
  return typer_select(typer, is_within, typer_convert(typer, typer_read(typer, index, at), &type_u64, at), throw, at);
}

const Expr *typer_lane(Typer *typer, const Expr *vector, const Expr *key, const char *at) {
  const Type *type = vector->type;
  const Expr *index = checked_index(typer, key, type->length);
  if (vector->kind != EXPR_LOAD)
    return typer_make(typer, EXPR_EXTRACT, type->lane, at, vector, index);
  const Expr *address = vector->operands.items[0];
  const Type *pointer = type_pointer(&typer->program->types, type->lane, address->type->space);
  return typer_make(typer, EXPR_LOAD, type->lane, at, typer_make(typer, EXPR_MEMBER, pointer, at, address, index),
                    NULL);
}

const Expr *typer_look_up(Typer *typer, const ConstantTable *table, const Expr *key, const char *at) {
  Expr *expr = typer_make(typer, EXPR_LOOKUP, table->element, at, checked_index(typer, key, table->length), NULL);
  expr->table = table;
  return expr;
}

const Expr *typer_vector(Typer *typer, const Type *type, Exprs arguments, const char *at) {
  if (arguments.count != 1) {
    if (!typer_arity(typer, type->name, arguments, type->length, type->length, at))
      return typer_failed(typer);
    Expr *vector = typer_make(typer, EXPR_BUILD, type, at, NULL, NULL);
    EACH (argument, arguments)
      typer_add_operand(typer, vector, typer_as(typer, *argument, type->lane, "this lane"));
    return vector;
  }
  const Expr *value = typer_value(typer, arguments.items[0]);
  if (value->type->kind != TYPE_VECTOR)
    return typer_make(typer, EXPR_CONVERT, type, at, typer_convert(typer, value, type->lane, at), NULL);
  if (value->type->length != type->length || (type->lane == &type_bool && value->type != type))
    return typer_reject(typer, at, "lanes convert one by one, to numbers; q.bitcast keeps the bits instead",
                        "%s cannot be converted to %s", value->type->name, type->name);
  return typer_conversion(typer, value, type, at);
}
