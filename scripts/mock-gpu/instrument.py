"""Rewrites a SPIR-V module in place, so that it checks its own use of workgroup memory.

Usage: instrument.py FILE.spv ADDRESS. The shader writes its findings to that address of the host, which works because
lavapipe runs in the host's process. FILE.json gets the names of the kernel and of its workgroup variables.
"""

import json
import math
import os
import sys
from pathlib import Path

from findings import MAX_VARIABLES
from shadow import EPOCH_STEP, INVOCATION_SHIFT, Access, Place, Shadow
from spirv import ACQUIRE_RELEASE, DEVICE_SCOPE, WORKGROUP_MEMORY, WORKGROUP_SCOPE, Instruction, Module

ACCESS_CHAINS = ("OpAccessChain", "OpInBoundsAccessChain")
PLAIN_ACCESSES = {
    "OpLoad": Access.READ,
    "OpAtomicLoad": Access.READ,
    "OpStore": Access.WRITE,
    "OpAtomicStore": Access.WRITE,
}


def access_of(instruction: Instruction) -> tuple[Access, str] | None:
    """How an instruction touches memory, and through which pointer."""
    result, op, operands = instruction
    access = PLAIN_ACCESSES.get(op, Access.ATOMIC_UPDATE if op.startswith("OpAtomic") else None)
    return (access, operands[1 if result else 0]) if access else None


def workgroup_variables(module: Module) -> list[Instruction]:
    return [each for each in module.find("OpVariable") if each.operands[1] == "Workgroup"]


def atomic_variables(module: Module) -> set[str]:
    found = set()
    for access, pointer in filter(None, map(access_of, module.instructions)):
        if access == Access.ATOMIC_UPDATE:
            while module.definitions[pointer].op in ACCESS_CHAINS:
                pointer = module.definitions[pointer].operands[1]
            found.add(pointer)
    return found


class Instrumenter:
    def __init__(self, module: Module, address: int, dropped_barrier: int | None) -> None:
        self.module = module
        self.address = address
        self.dropped_barrier = dropped_barrier
        self.barriers = 0
        self.tag = module.variable("Private", module.uint)

        known = [each.operands[0] for each in module.find("OpDecorate") if each.operands[-1] == "LocalInvocationIndex"]
        self.invocation = known[0] if known else module.variable("Input", module.uint)
        decoration = Instruction("", "OpDecorate", [self.invocation, "BuiltIn", "LocalInvocationIndex"])
        module.new_decorations += [] if known else [decoration]

        self.places: dict[str, Place] = {}
        atomic = atomic_variables(module)
        for name, _, operands in workgroup_variables(module):
            type_id = module.definitions[operands[0]].operands[1]
            self.places[name] = Place(Shadow(module, type_id, name in atomic), type_id, module.constant(0))
        self.shadows = [place.shadow for place in self.places.values()]

    def rewrite(self) -> None:
        in_main = needs_prologue = False
        for instruction in self.module.functions:
            if instruction.op == "OpFunction":
                in_main = needs_prologue = instruction.result == self.module.main
            elif needs_prologue and instruction.op not in ("OpLabel", "OpVariable"):
                needs_prologue = False
                self._clear_shadows()
            if instruction.op == "OpReturn" and in_main:
                self._send_findings()
            if instruction.op == "OpControlBarrier":
                self._pass_barrier(instruction)
            else:
                self._follow_pointers(instruction)
                self.module.code.append(instruction)

    def _follow_pointers(self, instruction: Instruction) -> None:
        result, op, operands = instruction
        if not self.places.keys() & operands:
            return
        if op in ACCESS_CHAINS:
            self.places[result] = self.places[operands[1]]
            for index in operands[2:]:
                self.places[result] = self.places[result].at(index)
        elif touched := access_of(instruction):
            access, pointer = touched
            self.places[pointer].check(access, self.module.compute("OpLoad", self.tag))
        else:
            sys.exit(f"mock-gpu: the race check cannot follow a workgroup pointer through {op}")

    def _pass_barrier(self, barrier: Instruction) -> None:
        module = self.module
        scope, _, semantics = map(module.value, barrier.operands)
        # A storage barrier or a subgroup barrier does not order the workgroup's memory.
        if scope == WORKGROUP_SCOPE and semantics & WORKGROUP_MEMORY:
            self.barriers += 1
            if self.barriers - 1 == self.dropped_barrier:
                return
            module.perform(
                "OpStore", self.tag, module.compute("OpIAdd", module.compute("OpLoad", self.tag), EPOCH_STEP)
            )
        module.code.append(barrier)

    def _clear_shadows(self) -> None:
        module = self.module
        [sides] = [each.operands[2:] for each in module.find("OpExecutionMode") if each.operands[1] == "LocalSize"]
        invocation = module.compute("OpLoad", self.invocation)
        shifted = module.compute("OpShiftLeftLogical", invocation, INVOCATION_SHIFT)
        module.perform("OpStore", self.tag, module.compute("OpIAdd", shifted, EPOCH_STEP))
        for shadow in self.shadows:
            for first in range(0, shadow.cells, math.prod(map(int, sides))):
                cell = module.compute("OpUMod", module.compute("OpIAdd", invocation, first), shadow.cells)
                for kind in shadow.arrays:
                    module.perform("OpStore", shadow.word(kind, cell), module.constant(0))
        operands = (WORKGROUP_SCOPE, WORKGROUP_SCOPE, ACQUIRE_RELEASE | WORKGROUP_MEMORY)
        module.perform("OpControlBarrier", *map(module.constant, operands))

    def _send_findings(self) -> None:
        module = self.module
        for index, shadow in enumerate(self.shadows):
            word = module.host_word(self.address + 4 * index)
            module.compute("OpAtomicOr", word, DEVICE_SCOPE, 0, module.compute("OpLoad", shadow.findings))


def main() -> None:
    path, address = Path(sys.argv[1]), int(sys.argv[2])
    module = Module(path)
    variables = [each.result for each in workgroup_variables(module)]
    if not variables:
        return
    if len(variables) > MAX_VARIABLES:
        sys.exit(f"mock-gpu: the race check takes at most {MAX_VARIABLES} workgroup variables in a kernel")

    labels = [f"{module.name(variable)} in {module.kernel_name()} (module {path.stem})" for variable in variables]
    path.with_suffix(".json").write_text(json.dumps(labels))

    dropped = os.environ.get("MOCK_DROP_BARRIER")
    Instrumenter(module, address, int(dropped) if dropped else None).rewrite()
    module.write(path)


if __name__ == "__main__":
    main()
