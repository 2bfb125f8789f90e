"""A pickle interpreter that only makes data.

Python's own unpickler is not used, even with `find_class` overridden: it sizes its memo and buffers by
numbers in the file, and lets the file set attributes on whatever it is handed. Here nothing is imported,
and a name that has no builder becomes an inert `Record`.
"""

import pickletools
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

# Records make any name harmless. These are refused as well, since the file's owner should know.
_HOSTILE_MODULES = {
    *("os", "posix", "nt", "subprocess", "commands", "pty"),
    *("sys", "socket", "_socket", "shutil", "runpy", "importlib"),
}
_HOSTILE_NAMES = {f"builtins.{name}" for name in ("eval", "exec", "compile", "open", "__import__")}
_OLD_AND_NEW_SPELLINGS = {"__builtin__.": "builtins.", "numpy._core.": "numpy.core."}

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG1", "LONG4", "BINFLOAT", "BINSTRING", "SHORT_BINSTRING"),
    *(
        "BINUNICODE",
        "SHORT_BINUNICODE",
        "BINUNICODE8",
        "BINBYTES",
        "SHORT_BINBYTES",
        "BINBYTES8",
        "BYTEARRAY8",
    ),
}


class CutShort(Exception):
    """The data ends before all that it announces."""


class Hostile(Exception):
    """The pickle asks for something that only an attack needs. The argument is its name."""


@dataclass(frozen=True)
class Name:
    """A class or function that the file mentions."""

    dotted: str


@dataclass(eq=False, repr=False)
class Record:
    """What the file says about an object that is not rebuilt."""

    name: str
    arguments: tuple[Any, ...] = ()
    state: Any = None


def unpickle(
    stream: Any,
    builders: Mapping[str, Callable[..., Any]],
    finishers: Mapping[str, Callable[[Record], Any]],
    persistent: Callable[[Any], Any] | None = None,
) -> Any:
    """The next pickle in `stream`, which must be in memory or mapped so that no read exceeds its length.

    A builder stands in for a call. A finisher turns a `Record` into a value once its state has arrived.
    """
    machine = _Machine(builders, finishers, persistent)
    instructions = pickletools.genops(stream)
    while True:
        try:
            opcode, argument, _ = next(instructions)
        except ValueError:
            if stream.read(1):
                raise
            raise CutShort from None
        if opcode.name == "STOP":
            return machine.stack.pop()
        machine.step(opcode.name, argument)


def dictionary(pairs: Any = ()) -> dict[Any, Any]:
    """Keys that nest are left out: hashing one can take for ever, or overflow the C stack."""
    if not isinstance(pairs, list | tuple | zip):
        raise ValueError("not a list of pairs")
    return {key: value for key, value in pairs if not isinstance(key, tuple | list | dict)}


class _Machine:
    def __init__(
        self,
        builders: Mapping[str, Callable[..., Any]],
        finishers: Mapping[str, Callable[[Record], Any]],
        persistent: Callable[[Any], Any] | None,
    ) -> None:
        self.builders, self.finishers, self.persistent = builders, finishers, persistent
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[int, Any] = {}
        self.memo_slots: dict[Record, list[int]] = defaultdict(list)

    def step(self, opcode: str, argument: Any) -> None:
        push, pop = self.stack.append, self.stack.pop
        match opcode:
            case _ if opcode in _LITERALS:
                push(argument)
            case _ if opcode in _CONSTANTS:
                push(_CONSTANTS[opcode])
            case "PROTO" | "FRAME" | "READONLY_BUFFER":
                pass
            case "MARK":
                self.marks.append(len(self.stack))
            case "POP":
                pop()
            case "POP_MARK":
                self.take()
            case "BINPUT" | "LONG_BINPUT" | "MEMOIZE":
                self.remember(len(self.memo) if argument is None else argument)
            case "BINGET" | "LONG_BINGET":
                push(self.memo[argument])
            case "EMPTY_DICT":
                push({})
            case "EMPTY_LIST" | "EMPTY_SET":  # sets are read as lists, again to hash nothing
                push([])
            case "FROZENSET":
                push(self.take())
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                push(tuple(self.take(int(opcode[5:]) if opcode[5:] else None)))
            case "APPEND" | "APPENDS" | "ADDITEMS":
                items = self.take(1 if opcode == "APPEND" else None)
                if not isinstance(self.stack[-1], Record):
                    list.extend(self.stack[-1], items)
            case "SETITEM" | "SETITEMS":
                items = self.take(2 if opcode == "SETITEM" else None)
                if not isinstance(self.stack[-1], Record):
                    dict.update(self.stack[-1], dictionary(zip(items[::2], items[1::2], strict=True)))
            case "GLOBAL":
                push(_name(*argument.split(" ")))
            case "STACK_GLOBAL":
                push(_name(*self.take(2)))
            case "REDUCE" | "NEWOBJ" | "NEWOBJ_EX":
                push(self.call(*self.take(3 if opcode == "NEWOBJ_EX" else 2)[:2]))
            case "BUILD":
                self.set_state(pop())
            case "BINPERSID" if self.persistent:
                push(self.persistent(pop()))
            case _:
                raise ValueError(f"unsupported pickle instruction {opcode}")

    def take(self, count: int | None = None) -> list[Any]:
        """The top `count` values, or all above the last mark."""
        start = self.marks.pop() if count is None else len(self.stack) - count
        if start < 0:
            raise ValueError("too few values")
        items = self.stack[start:]
        del self.stack[start:]
        return items

    def remember(self, slot: int) -> None:
        value = self.memo[slot] = self.stack[-1]
        if isinstance(value, Record):
            self.memo_slots[value].append(slot)

    def call(self, callee: Any, arguments: Any) -> Any:
        if not isinstance(callee, Name | Record) or not isinstance(arguments, tuple):
            raise ValueError("not a call")
        name = callee.dotted if isinstance(callee, Name) else "unknown"
        return self.builders[name](*arguments) if name in self.builders else Record(name, arguments)

    def set_state(self, state: Any) -> None:
        record = self.stack[-1]
        if not isinstance(record, Record):  # such as a state dict's version notes
            return
        record.state = state
        if record.name in self.finishers:
            value = self.stack[-1] = self.finishers[record.name](record)
            self.memo.update(dict.fromkeys(self.memo_slots.pop(record, ()), value))


def _name(module: str, name: str) -> Name:
    dotted = ".".join((module, name))
    for spelling, usual in _OLD_AND_NEW_SPELLINGS.items():
        dotted = dotted.replace(spelling, usual)
    if dotted.partition(".")[0] in _HOSTILE_MODULES or dotted in _HOSTILE_NAMES:
        raise Hostile(dotted)
    return Name(dotted)
