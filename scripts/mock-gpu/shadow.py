"""Shadow memory, which records who last touched each cell of a workgroup variable.

A cell is a scalar or a whole vector, since WGSL lets a write to one component rewrite the others. An epoch is the time
between two barriers. Two invocations race if they touch a cell in the same epoch, unless both only read it or both
update it atomically. An atomic store counts as a write and an atomic load as a read, because the result of a race with
either would differ from run to run.
"""

from enum import Enum, auto
from typing import NamedTuple

from findings import Finding
from spirv import WORKGROUP_SCOPE, Module

# A shadow word holds, from its lowest bit: the components written so far, an invocation's index, and the epoch.
ALL_COMPONENTS = 0xF
INVOCATION_SHIFT = 4
EPOCH_STEP = 1 << 15
# No workgroup is large enough to have this index, so it stands for more than one invocation.
SEVERAL = EPOCH_STEP - 1 - ALL_COMPONENTS


class Access(Enum):
    READ = auto()
    WRITE = auto()
    ATOMIC_UPDATE = auto()


def members(module: Module, type_id: str) -> list[str]:
    """The type of each member or element of a composite. A cell has none."""
    _, op, operands = module.definitions[type_id]
    match op:
        case "OpTypeStruct":
            return operands
        case "OpTypeArray":
            return [operands[0]] * module.value(operands[1])
        case "OpTypeMatrix":
            return [operands[0]] * int(operands[1])
    return []


def cell_masks(module: Module, type_id: str) -> list[int]:
    """For each cell of a type, a bit for each of its components."""
    _, op, operands = module.definitions[type_id]
    if op == "OpTypeVector":
        return [(1 << int(operands[1])) - 1]
    inner = members(module, type_id)
    masks = {member: cell_masks(module, member) for member in set(inner)}
    return [mask for member in inner for mask in masks[member]] or [1]


class Shadow:
    """The shadow of one workgroup variable: an array for each kind of access, and what an invocation has found."""

    def __init__(self, module: Module, type_id: str, atomic: bool) -> None:
        self.module = module
        self.cells = len(cell_masks(module, type_id))
        array = module.declare("OpTypeArray", module.uint, module.constant(self.cells))
        kinds = [kind for kind in Access if atomic or kind != Access.ATOMIC_UPDATE]
        self.arrays = {kind: module.variable("Workgroup", array) for kind in kinds}
        self.findings = module.variable("Private", module.uint, module.constant(Finding.RAN.value))

    def word(self, kind: Access, cell: str) -> str:
        pointer = self.module.declare("OpTypePointer", "Workgroup", self.module.uint)
        return self.module.compute("OpAccessChain", self.arrays[kind], cell, type_id=pointer)

    def check(self, access: Access, cell: str, components: str, tag: str) -> None:
        """Emits the check of one access. `tag` is the shadow word of this invocation in this epoch."""
        module = self.module
        words = {kind: self.word(kind, cell) for kind in self.arrays}
        # Without `Volatile`, the compiler would reuse what this invocation stored, and miss what others stored since.
        last = {kind: module.compute("OpLoad", word, "Volatile") for kind, word in words.items()}
        written = module.compute("OpBitwiseAnd", last[Access.WRITE], ALL_COMPONENTS)
        if access == Access.WRITE:
            # Lanes that run in step all load the same old word. An exchange makes them see each other.
            word = module.compute("OpBitwiseOr", tag, module.compute("OpBitwiseOr", written, components))
            last[access] = module.compute("OpAtomicExchange", words[access], WORKGROUP_SCOPE, 0, word)
        else:
            unwritten = module.compute("OpBitwiseAnd", components, module.compute("OpNot", written))
            self._report(module.test("OpINotEqual", unwritten, 0), Finding.READ_OF_UNWRITTEN_MEMORY)
            several = module.compute("OpBitwiseOr", tag, SEVERAL)
            word = module.compute("OpSelect", self._is_another(last[access], tag), several, tag)
            module.perform("OpStore", words[access], word)
        for earlier, word in last.items():
            if earlier != access or access == Access.WRITE:
                self._report(self._is_another(word, tag), race(earlier, access))

    def _is_another(self, word: str, tag: str) -> str:
        """Whether `word` names the epoch of `tag` and a different invocation."""
        difference = self.module.compute("OpBitwiseXor", word, tag)
        shifted = self.module.compute("OpISub", difference, 1 << INVOCATION_SHIFT)
        return self.module.test("OpULessThan", shifted, EPOCH_STEP - (1 << INVOCATION_SHIFT))

    def _report(self, condition: str, finding: Finding) -> None:
        module = self.module
        found = module.compute("OpSelect", condition, finding.value, 0)
        known = module.compute("OpLoad", self.findings)
        module.perform("OpStore", self.findings, module.compute("OpBitwiseOr", known, found))


def race(earlier: Access, later: Access) -> Finding:
    if later == Access.READ:
        return Finding.READ_AFTER_WRITE
    return Finding.WRITE_AFTER_READ if earlier == Access.READ else Finding.WRITE_AFTER_WRITE


class Place(NamedTuple):
    """Where a pointer into a workgroup variable points."""

    shadow: Shadow
    type_id: str
    first_cell: str
    component: str = ""
    """The index within a vector, if the pointer goes that deep."""

    def at(self, index: str) -> "Place":
        """Emits the arithmetic of one step of an access chain."""
        module = self.shadow.module
        _, op, operands = module.definitions[self.type_id]
        if op == "OpTypeVector":
            return self._replace(type_id=operands[0], component=index)
        if op == "OpTypeStruct":
            member = operands[module.value(index)]
            offset = module.constant(sum(len(cell_masks(module, each)) for each in operands[: module.value(index)]))
        else:
            member = operands[0]
            offset = module.compute("OpIMul", index, len(cell_masks(module, member)))
        return self._replace(type_id=member, first_cell=module.compute("OpIAdd", self.first_cell, offset))

    def check(self, access: Access, tag: str) -> None:
        """Emits the check of every cell that the pointer covers."""
        module = self.shadow.module
        for offset, mask in enumerate(cell_masks(module, self.type_id)):
            components = module.compute("OpShiftLeftLogical", mask, self.component or 0)
            self.shadow.check(access, module.compute("OpIAdd", self.first_cell, offset), components, tag)
