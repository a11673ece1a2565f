/* Types that are found by use. `local n = 0` is first typed as an i64, and the first typed value that it meets is
 * noted. If that pass over the body ends with errors, what was noted is adopted and the body is typed again. So a body
 * that is right with the defaults keeps them, and every pass is an ordinary one whose result needs no further check. */
#include "body/typer.h"

Guess *typer_guess(Typer *typer, const Instance *instance, const char *at, size_t index) {
  Text key = {.arena = typer->arena};
  wire_put(&key, (uintptr_t)at);
  wire_put(&key, index);
  if (instance && instance->key.size)
    text_add(&key, instance->key.data, instance->key.size);
  Guesses *guesses = typer->guesses;
  Guess *guess = table_find(&guesses->by_key, text_bytes(&key));
  if (!guess) {
    guess = NEW(typer->arena, Guess);
    *table_slot(typer->arena, &guesses->by_key, text_bytes(&key)) = guess;
    PUSH(typer->arena, guesses->all, guess);
  }
  return guess;
}

const Expr *typer_guessed(Typer *typer, const Expr *expr, Guess *guess) {
  if (expr_failed(expr) || expr->guess == guess)
    return expr;
  Expr *copy = typer_copy(typer, expr, expr->at);
  copy->guess = guess;
  return copy;
}

const Expr *typer_default(Typer *typer, const Expr *expr, const char *at, const char *name) {
  if (!expr->loose)
    return typer_value(typer, expr);
  Guess *guess = typer_guess(typer, typer->instance, at, 0);
  guess->name = name;
  return typer_guessed(typer, typer_as(typer, expr, guess->type ? guess->type : expr->type, "this"), guess);
}

void typer_meet(Typer *typer, const Expr *expr, const Type *type) {
  Guess *guess = expr->guess;
  if (!expr_is_undecided(expr) || guess->met || !type_is_number(type) ||
      (expr->type->kind == TYPE_FLOAT && type->kind != TYPE_FLOAT))
    return;
  guess->met = type;
  guess->line = source_place(typer->instance->syntax->source, expr->at).line;
}

bool guesses_adopt(Guesses *guesses) {
  bool progress = false;
  EACH (item, guesses->all) {
    Guess *guess = *item;
    /* A float would silently stop counting. */
    if (guess->met && !guess->type && !(guess->counts && guess->met->kind == TYPE_FLOAT)) {
      guess->type = guess->met;
      progress = true;
    }
    guess->met = NULL;
  }
  return progress;
}
