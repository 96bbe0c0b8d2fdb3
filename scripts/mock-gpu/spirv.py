"""Reads and extends a SPIR-V module, in the text form of spirv-dis and spirv-as."""

import itertools
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

DEVICE_SCOPE = 1
WORKGROUP_SCOPE = 2
# These are bits of the memory semantics of a barrier.
ACQUIRE_RELEASE = 0x8
WORKGROUP_MEMORY = 0x100

# A string, which may span lines; a word; or the end of an instruction.
TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\S+|\n', re.DOTALL)


class Instruction(NamedTuple):
    """`result` is empty if the instruction has none. A result's type is the first operand."""

    result: str
    op: str
    operands: list[str]

    def __str__(self) -> str:
        return " ".join([self.result, "=", self.op, *self.operands] if self.result else [self.op, *self.operands])


def run_tool(name: str, *arguments: str | Path, text: str = "") -> str:
    command = [Path(os.environ["MOCK_SPIRV_TOOLS"], name), *arguments]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


class Module:
    """The instructions of a module, with the declarations and code that are to be added to it."""

    def __init__(self, path: Path) -> None:
        tokens = TOKEN.findall(run_tool("spirv-dis", "--raw-id", "--no-header", path))
        lines = [list(words) for ends, words in itertools.groupby(tokens, lambda token: token == "\n") if not ends]
        self.instructions = [
            Instruction(words[0], words[2], words[3:]) if words[0][0] == "%" else Instruction("", words[0], words[1:])
            for words in lines
        ]
        self.definitions = {each.result: each for each in self.instructions if each.result}
        self.new_declarations: list[Instruction] = []
        self.code: list[Instruction] = []
        self._known = {(each.op, *each.operands): each.result for each in self.definitions.values()}
        self._names = (f"%added{number}" for number in itertools.count())
        self.uint = self.declare("OpTypeInt", "32", "0")
        self.bool = self.declare("OpTypeBool")

    def find(self, op: str) -> list[Instruction]:
        return [each for each in self.instructions if each.op == op]

    def value(self, constant: str) -> int:
        return int(self.definitions[constant].operands[1])

    def declare(self, op: str, *operands: str) -> str:
        """The type or constant with these operands, which is added unless the module has it."""
        if (op, *operands) not in self._known:
            self._known[op, *operands] = self._add(self.new_declarations, op, *operands)
        return self._known[op, *operands]

    def constant(self, value: int) -> str:
        return self.declare("OpConstant", self.uint, str(value))

    def variable(self, storage: str, type_id: str, *initial: str) -> str:
        pointer = self.declare("OpTypePointer", storage, type_id)
        return self._add(self.new_declarations, "OpVariable", pointer, storage, *initial)

    def compute(self, op: str, *operands: str | int, type_id: str = "") -> str:
        """Appends an instruction to `code`. Its result is unsigned by default, and an `int` stands for a constant."""
        ids = (self.constant(operand) if isinstance(operand, int) else operand for operand in operands)
        return self._add(self.code, op, type_id or self.uint, *ids)

    def test(self, op: str, *operands: str | int) -> str:
        return self.compute(op, *operands, type_id=self.bool)

    def perform(self, op: str, *operands: str) -> None:
        """Appends an instruction that has no result to `code`."""
        self.code.append(Instruction("", op, list(operands)))

    def _add(self, section: list[Instruction], op: str, *operands: str) -> str:
        section.append(Instruction(next(self._names), op, list(operands)))
        return section[-1].result


def assemble(instructions: list[Instruction], path: Path) -> None:
    run_tool("spirv-as", "--target-env", "spv1.5", "-o", path, "-", text="\n".join(map(str, instructions)))
