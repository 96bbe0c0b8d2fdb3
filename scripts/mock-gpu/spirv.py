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

# Source text can be too long for spirv-as, and nothing here needs it.
DEBUG_OPS = ("OpSource", "OpSourceContinued", "OpLine", "OpNoLine")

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
        kept = [each for each in self.instructions if each.op not in DEBUG_OPS]
        first_function = next(index for index, each in enumerate(kept) if each.op == "OpFunction")
        self.header = kept[:first_function]
        self.functions = kept[first_function:]
        self.main = self.find("OpEntryPoint")[0].operands[1]
        self.new_decorations: list[Instruction] = []
        self.new_declarations: list[Instruction] = []
        self.code: list[Instruction] = []
        self._known = {(each.op, *each.operands): each.result for each in self.definitions.values()}
        self._names = (f"%added{number}" for number in itertools.count())
        self.uint = self.declare("OpTypeInt", "32", "0")
        self.bool = self.declare("OpTypeBool")

    def find(self, op: str) -> list[Instruction]:
        return [each for each in self.instructions if each.op == op]

    def name(self, result: str) -> str:
        """Only a debug build of wgpu passes names on, here and in `kernel_name`."""
        return next((each.operands[1].strip('"') for each in self.find("OpName") if each.operands[0] == result), result)

    def kernel_name(self) -> str:
        return next((each.operands[0].strip('"') for each in self.find("OpString")), "a kernel")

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

    def host_word(self, address: int) -> str:
        """A pointer to the host's memory, which a shader can write because lavapipe runs in the host's process."""
        high, low = divmod(address, 1 << 32)
        pair = self.declare("OpTypeVector", self.uint, "2")
        halves = self.declare("OpConstantComposite", pair, self.constant(low), self.constant(high))
        pointer = self.declare("OpTypePointer", "PhysicalStorageBuffer", self.uint)
        return self.compute("OpBitcast", halves, type_id=pointer)

    def write(self, path: Path) -> None:
        """Assembles the header with all that was added to it, and `code` in place of the functions."""
        types = next(index for index, each in enumerate(self.header) if each.op.startswith("OpType"))
        header = self.header[:types] + self.new_decorations + self.header[types:] + self.new_declarations
        # From SPIR-V 1.4 on, an entry point lists all the global variables that it uses.
        self.find("OpEntryPoint")[0].operands[3:] = [each.result for each in header if each.op == "OpVariable"]
        self.find("OpMemoryModel")[0].operands[0] = "PhysicalStorageBuffer64"
        needs = [Instruction("", "OpCapability", ["PhysicalStorageBufferAddresses"])]
        text = "\n".join(map(str, needs + header + self.code))
        run_tool("spirv-as", "--target-env", "spv1.5", "-o", path, "-", text=text)

    def _add(self, section: list[Instruction], op: str, *operands: str) -> str:
        section.append(Instruction(next(self._names), op, list(operands)))
        return section[-1].result
