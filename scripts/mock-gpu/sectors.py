"""Counts the 32-byte sectors that each 32 lanes touch in each access to a storage buffer.

Usage: sectors.py FILE.spv ADDRESS. That rewrites a module in place, so that a sample of its workgroups log their
accesses to the driver's ledger. Lavapipe runs at most 16 lanes together, so `count` forms the groups of 32 afterwards.
"""

import json
import math
import struct
import sys
from collections import Counter, defaultdict
from pathlib import Path

from findings import LOG_RECORDS, MAX_MODULES, MAX_VARIABLES
from spirv import DEVICE_SCOPE, Instruction, Module

LANES = 32
SECTOR_BYTES = 32
# Every so many workgroups log. A prime does not keep step with the tiles.
SAMPLE_EVERY = 17
# The module, site and invocation; the workgroup; the element's index; and its size.
RECORD = struct.Struct("4I")


class Logger:
    def __init__(self, module: Module, number: int, findings_address: int) -> None:
        self.module = module
        self.number = number
        # The log follows the findings, and starts with a record that holds its length.
        self.log_address = findings_address + 4 * MAX_VARIABLES * (MAX_MODULES - number)
        decorations = [each.operands for each in module.find("OpDecorate")]
        self.strides = {operands[0]: int(operands[2]) for operands in decorations if operands[1] == "ArrayStride"}
        self.built_ins = {operands[2]: operands[0] for operands in decorations if operands[1] == "BuiltIn"}

    def element(self, pointer: str) -> tuple[str, int] | None:
        """The index and the size of the element of a storage array that `pointer` lies in, if it lies in one."""
        definitions = self.module.definitions
        chain = definitions[pointer]
        if chain.op != "OpAccessChain":
            return None
        _, base, *indices = chain.operands
        type_id = definitions[definitions[base].operands[0]].operands[1]
        for index in indices:
            kind = definitions[type_id]
            if kind.op == "OpTypeRuntimeArray":
                return index, self.strides[type_id]
            if kind.op != "OpTypeStruct":
                break
            type_id = kind.operands[self.module.value(index)]
        return None

    def define_log(self) -> None:
        """Defines `%log(site, index, size)`, which appends a record if the workgroup is among the sample."""
        module, uint = self.module, self.module.uint
        void, pair = module.declare("OpTypeVoid"), module.declare("OpTypeVector", uint, "2")
        signature = module.declare("OpTypeFunction", void, uint, uint, uint)
        module.code.append(Instruction("%log", "OpFunction", [void, "None", signature]))
        site, index, size = (module.compute("OpFunctionParameter") for _ in range(3))
        module.code.append(Instruction("%log_start", "OpLabel", []))
        triple = module.declare("OpTypeVector", uint, "3")
        workgroup = module.compute("OpLoad", self.built_ins["WorkgroupId"], type_id=triple)
        workgroup = module.compute("OpCompositeExtract", workgroup, "0")
        sampled = module.test("OpIEqual", module.compute("OpUMod", workgroup, SAMPLE_EVERY), SAMPLE_EVERY // 2)
        module.perform("OpSelectionMerge", "%log_end", "None")
        module.perform("OpBranchConditional", sampled, "%log_write", "%log_end")

        module.code.append(Instruction("%log_write", "OpLabel", []))
        record = module.compute("OpAtomicIAdd", module.host_word(self.log_address), DEVICE_SCOPE, 0, 1)
        record = module.compute("OpIAdd", module.compute("OpUMod", record, LOG_RECORDS - 1), 1)
        who = module.compute("OpIAdd", site, module.compute("OpLoad", self.built_ins["LocalInvocationIndex"]))
        pointer = module.declare("OpTypePointer", "PhysicalStorageBuffer", uint)
        for field, value in enumerate((who, workgroup, index, size)):
            high, low = divmod(self.log_address + 4 * field, 1 << 32)
            lower = module.compute("OpIAdd", module.compute("OpIMul", record, RECORD.size), low)
            upper = module.compute("OpSelect", module.test("OpULessThan", lower, low), high + 1, high)
            address = module.compute("OpCompositeConstruct", lower, upper, type_id=pair)
            module.perform("OpStore", module.compute("OpBitcast", address, type_id=pointer), value, "Aligned", "4")
        module.perform("OpBranch", "%log_end")
        module.code.append(Instruction("%log_end", "OpLabel", []))
        module.perform("OpReturn")
        module.perform("OpFunctionEnd")

    def rewrite(self) -> None:
        module, sites = self.module, 0
        self.define_log()
        for instruction in module.functions:
            result, op, operands = instruction
            element = self.element(operands[1 if result else 0]) if op in ("OpLoad", "OpStore") else None
            # The larger elements are tables' rows and records, which are read a field at a time.
            if element and element[1] <= 16:
                site = self.number << 18 | sites << 8
                module.compute("OpFunctionCall", "%log", site, *element, type_id=module.declare("OpTypeVoid"))
                sites += 1
            module.code.append(instruction)


def count(log: bytes) -> dict[int, tuple[int, int]]:
    """For each module, the sectors that were touched, and the fewest that could have held the same values.

    The lanes' Nth visits to a site count as one access. Where all lanes take one value, the access is left out, since a
    GPU serves it from another cache.
    """
    records = RECORD.unpack_from(log)[0]
    if records >= LOG_RECORDS:
        sys.exit("mock-gpu: there are too many accesses to log, so run a smaller problem")
    visits: Counter[tuple[int, int]] = Counter()
    accesses: defaultdict[tuple[int, ...], set[int]] = defaultdict(set)
    for who, workgroup, index, size in RECORD.iter_unpack(log[RECORD.size : RECORD.size * (records + 1)]):
        visits[who, workgroup] += 1
        accesses[who >> 18, size, who // LANES, workgroup, visits[who, workgroup]].add(index)
    totals: dict[int, tuple[int, int]] = {}
    for (module, size, *_), indices in accesses.items():
        if len(indices) > 1:
            touched, least = totals.get(module, (0, 0))
            touched += len({index * size // SECTOR_BYTES for index in indices})
            totals[module] = touched, least + math.ceil(len(indices) * size / SECTOR_BYTES)
    return totals


def main() -> None:
    path = Path(sys.argv[1])
    module = Module(path)
    path.with_suffix(".json").write_text(json.dumps([f"{module.kernel_name()} (module {path.stem})"]))
    logger = Logger(module, int(path.stem), int(sys.argv[2]))
    # The modules that lack these are wgpu's own.
    if {"WorkgroupId", "LocalInvocationIndex"} <= logger.built_ins.keys():
        logger.rewrite()
        module.write(path)


if __name__ == "__main__":
    main()
