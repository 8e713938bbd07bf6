"""The calc step. It reads numbers, + - * / % and brackets, and nothing else."""

import math
import re
from decimal import Decimal

from fyke.content.strings import Numeral
from fyke.steps.syntax import Arguments, Step, StepFailure
from fyke.steps.values import on_each_text

MAX_LENGTH = 1000

_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|\S")


def calc(arguments: Arguments) -> Step:
    digits = arguments.number("a number of significant digits") if arguments.ahead else 2
    if not 1 <= digits <= 17:
        raise arguments.error("calc keeps from 1 to 17 significant digits")

    def calculate(text: str) -> str:
        try:
            result = _evaluate(text)
        except ZeroDivisionError:
            raise StepFailure(f"{text[:60]!r} divides by zero") from None
        except (ValueError, IndexError, RecursionError):
            raise StepFailure(f"{text[:60]!r} is not arithmetic") from None
        return Numeral(f"{Decimal(f'{result + 0.0:.{digits}g}'):f}")

    return Step(on_each_text(lambda text, _: calculate(text)))


def _evaluate(text: str) -> float:
    if len(text) > MAX_LENGTH:
        raise ValueError
    # A stack: the next token is last, and an empty one marks the end.
    tokens = ["", *reversed(_TOKEN.findall(text))]
    result = _sum(tokens)
    if tokens != [""] or not math.isfinite(result):
        raise ValueError
    return result


def _sum(tokens: list[str]) -> float:
    result = _product(tokens)
    while tokens[-1] in ("+", "-"):
        result += _product(tokens) if tokens.pop() == "+" else -_product(tokens)
    return result


def _product(tokens: list[str]) -> float:
    result = _operand(tokens)
    while tokens[-1] in ("*", "/", "%"):
        operator, operand = tokens.pop(), _operand(tokens)
        if operator == "*":
            result *= operand
        elif operator == "/" or not operand:
            result /= operand
        else:
            result = math.fmod(result, operand)
    return result


def _operand(tokens: list[str]) -> float:
    token = tokens.pop()
    if token in ("+", "-"):
        return _operand(tokens) if token == "+" else -_operand(tokens)
    if token != "(":
        return float(token)
    result = _sum(tokens)
    if tokens.pop() != ")":
        raise ValueError
    return result
