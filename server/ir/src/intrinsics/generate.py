#!/usr/bin/env python3
"""Writes table/ from the intrinsic definitions of every supported LLVM version.

Usage: generate.py VERSION=TBLGEN:INCLUDE_DIRECTORY ...

For example, 22=llvm-tblgen-22:/usr/include/llvm-22. INCLUDE_DIRECTORY holds llvm/IR/Intrinsics.td.
table/README.md describes the output.
"""

import json
import re
import subprocess
import sys
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

Record = dict[str, Any]

SCALARS = {
    "f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "f80": "x86_fp80", "f128": "fp128",
    "ppcf128": "ppc_fp128", "x86mmx": "<1 x i64>", "x86amx": "x86_amx", "MetadataVT": "metadata",
    "OtherVT": "{}", "isVoid": "...", "externref": "ptr addrspace(10)", "funcref": "ptr addrspace(20)",
    "aarch64svcount": 'target("aarch64.svcount")',
}  # fmt: skip
OVERLOADS = {
    "Any": "any {}", "iAny": "int {}", "fAny": "fp {}", "vAny": "any {} vector", "pAny": "pointer {} scalar",
    "iPTRAny": "pointer {} scalar",
}  # fmt: skip
# Since LLVM 23, a type's encoding holds one constraint on its elements and one on its shape.
ELEMENT_CONSTRAINTS = ["any", "int", "fp", "pointer"]
SHAPE_CONSTRAINTS = ["", " vector", " scalar"]
DERIVED = {
    "LLVMMatchType": "same", "LLVMExtendedType": "extended", "LLVMTruncatedType": "truncated",
    "LLVMVectorElementType": "element", "LLVMSubdivide2VectorType": "halved",
    "LLVMSubdivide4VectorType": "quartered", "LLVMVectorOfBitcastsToInt": "bits",
}  # fmt: skip
PARTIALLY_DEPENDENT = {"LLVMVectorOfAnyPointersToElt", "LLVMAnyPointerToElt"}
FUNCTION_ATTRIBUTES = {
    "IntrCold": "cold", "IntrConvergent": "convergent", "IntrNoCallback": "nocallback",
    "IntrNoCreateUndefOrPoison": "nocreateundeforpoison", "IntrNoDuplicate": "noduplicate", "IntrNoFree": "nofree",
    "IntrNoMerge": "nomerge", "IntrNoReturn": "noreturn", "IntrNoSync": "nosync", "IntrSpeculatable": "speculatable",
    "IntrStrictFP": "strictfp", "IntrWillReturn": "willreturn",
}  # fmt: skip
VALUE_ATTRIBUTES = {
    "NoCapture": "captures(none)", "NoAlias": "noalias", "NoUndef": "noundef", "NonNull": "nonnull",
    "Align": "align {Align}", "Dereferenceable": "dereferenceable({Bytes})", "Returned": "returned",
    "ImmArg": "immarg", "ReadOnly": "readonly", "WriteOnly": "writeonly", "ReadNone": "readnone",
    "Range": "range({type} {Lower}, {Upper})",
}  # fmt: skip
LOCATIONS = {
    "ArgMem": "argmem", "InaccessibleMem": "inaccessiblemem", "TargetMem0": "target_mem0",
    "TargetMem1": "target_mem1", "Other": "",
}  # fmt: skip
# The locations that each property allows to be read, and to be written.
MEMORY_PROPERTIES: dict[str, tuple[set[str], set[str]]] = {
    "IntrNoMem": (set(), set()),
    "IntrReadMem": (set(LOCATIONS), set()),
    "IntrWriteMem": (set(), set(LOCATIONS)),
    "IntrArgMemOnly": ({"ArgMem"}, {"ArgMem"}),
    "IntrInaccessibleMemOnly": ({"InaccessibleMem"}, {"InaccessibleMem"}),
    "IntrInaccessibleMemOrArgMemOnly": ({"ArgMem", "InaccessibleMem"}, {"ArgMem", "InaccessibleMem"}),
}
# Any other property is an error, so that the properties of a new LLVM version are not silently dropped.
OTHER_PROPERTIES = {"IntrHasSideEffects", "IntrTriviallyScalarizable", "Throws", "Commutative", "ArgInfo"}


class Definitions:
    def __init__(self, version: int, tblgen: str, include_directory: str) -> None:
        command = [tblgen, "--dump-json", "-I", include_directory, f"{include_directory}/llvm/IR/Intrinsics.td"]
        self.version = version
        self.records: Record = json.loads(subprocess.check_output(command))

    def get_instances(self, kind: str) -> list[Record]:
        return [self.records[key] for key in self.records["!instanceof"][kind]]

    def get_field_records(self, record: Record, name: str) -> list[Record]:
        return [self.records[reference["def"]] for reference in record[name]]

    def format_concrete_type(self, ty: Record) -> str:
        name = ty["VT"]["def"]
        if name == "iPTR":
            space = ty.get("AddrSpace") or [*ty.get("Sig", [0]), 0][1]
            return f"ptr addrspace({space})" if space else "ptr"
        if name in ("externref", "funcref") and self.version >= 23:
            return f'target("wasm.{name}")'
        return format_value_type(name)

    def format_patterns(self, intrinsic: Record) -> list[str]:
        """One pattern for each result and parameter."""
        types = self.get_field_records(intrinsic, "RetTypes") + self.get_field_records(intrinsic, "ParamTypes")
        kinds = [ty["!superclasses"][-1] for ty in types]
        is_any = [ty["VT"]["def"] in OVERLOADS for ty in types]
        overloaded = [index for index, kind in enumerate(kinds) if is_any[index] or kind in PARTIALLY_DEPENDENT]
        any_indices = [position for position, index in enumerate(overloaded) if is_any[index]]

        def get_overload_index(ty: Record) -> int:
            # Before LLVM 23, a reference did not count the partially dependent types.
            return int(ty["OverloadIndex"]) if "OverloadIndex" in ty else any_indices[ty["Number"]]

        def format_pattern(ty: Record, index: int) -> str:
            kind = ty["!superclasses"][-1]
            if ty["VT"]["def"] in OVERLOADS:
                overload_index = overloaded.index(index)
                if self.version < 23:
                    return "$" + OVERLOADS[ty["VT"]["def"]].format(overload_index)
                shape, element = divmod(ty["Sig"][2], 16)
                return f"${ELEMENT_CONSTRAINTS[element]} {overload_index}{SHAPE_CONSTRAINTS[shape]}"
            if kind == "LLVMVectorOfAnyPointersToElt":
                return f"$pointers {overloaded.index(index)} {get_overload_index(ty)}"
            if kind == "LLVMAnyPointerToElt":
                return f"$pointer {overloaded.index(index)} scalar"
            if kind == "LLVMPointerToElt":
                return "ptr"
            if kind == "LLVMScalarOrSameVectorWidth":
                if "ElTy" in ty:
                    lane = format_value_type(ty["ElTy"]["def"])
                else:
                    lane = format_pattern(self.scalars_by_encoding[tuple(ty["Sig"][2:])], index)
                return f"$lanes {get_overload_index(ty)} {lane}"
            if kind == "LLVMOneNthElementsVectorType":
                return f"$part {get_overload_index(ty)} {ty['Sig'][2]}"
            if kind == "LLVMHalfElementsVectorType":
                return f"$part {get_overload_index(ty)} 2"
            if kind in DERIVED:
                return f"${DERIVED[kind]} {get_overload_index(ty)}"
            return "$unencoded" if ty.get("Sig") == [] else self.format_concrete_type(ty)

        return [format_pattern(ty, index) for index, ty in enumerate(types)]

    @cached_property
    def scalars_by_encoding(self) -> dict[tuple[int, ...], Record]:
        # LLVM 17 to 19 encode a vector of an unsupported length as its element type.
        scalars = [ty for ty in self.get_instances("LLVMType") if not self.records[ty["VT"]["def"]]["isVector"]]
        return {tuple(ty["Sig"]): ty for ty in scalars}

    @cached_property
    def default_properties(self) -> set[str]:
        return {record["!name"] for record in self.get_instances("IntrinsicProperty") if record["IsDefault"]}

    def format_table_lines(self, intrinsic: Record) -> tuple[str, str]:
        """The intrinsic's lines in signatures.txt and attributes.txt."""
        patterns, results = self.format_patterns(intrinsic), len(intrinsic["RetTypes"])
        types = [patterns[0] if results else "void", *patterns[results:]]
        values: list[list[str]] = [[] for _ in types]
        flags = set() if intrinsic["DisableDefaultAttributes"] else set(self.default_properties)
        readable, writable = set(LOCATIONS), set(LOCATIONS)
        for prop in self.get_field_records(intrinsic, "IntrProperties"):
            kind = prop["!superclasses"][-1] if prop["!anonymous"] else prop["!name"]
            if kind in MEMORY_PROPERTIES:
                readable &= MEMORY_PROPERTIES[kind][0]
                writable &= MEMORY_PROPERTIES[kind][1]
            elif kind in ("IntrRead", "IntrWrite"):
                locations = {location["def"] for location in prop["MemLoc"]}
                (readable if kind == "IntrRead" else writable).intersection_update(locations)
            elif kind not in VALUE_ATTRIBUTES:
                flags.add(kind)
            # A range on an overloaded type has no single textual form.
            elif kind != "Range" or not types[prop["ArgNo"]].startswith("$"):
                values[prop["ArgNo"]].append(VALUE_ATTRIBUTES[kind].format(type=types[prop["ArgNo"]], **prop))
        if unknown := flags - OTHER_PROPERTIES - FUNCTION_ATTRIBUTES.keys():
            sys.exit(f"{intrinsic['!name']} has unsupported properties: {unknown}")
        if "IntrNoReturn" in flags:
            flags.discard("IntrWillReturn")
        keywords = [FUNCTION_ATTRIBUTES[flag] for flag in flags & FUNCTION_ATTRIBUTES.keys()]
        function = sorted(keywords + ["nounwind"] * ("Throws" not in flags))
        if readable or writable or "IntrHasSideEffects" not in flags:
            function += format_memory_attribute(readable, writable)
        attributes = ";".join(" ".join(dict.fromkeys(names)) for names in [function, *values]).rstrip(";")
        return ";".join(patterns[:results]) + "|" + ";".join(patterns[results:]), attributes


def format_value_type(name: str) -> str:
    if vector := re.fullmatch(r"(nx)?v(\d+)(\w+)", name):
        return f"<{'vscale x ' if vector[1] else ''}{vector[2]} x {format_value_type(vector[3])}>"
    return SCALARS.get(name, name)


def format_memory_attribute(readable: set[str], writable: set[str]) -> list[str]:
    def get_access(location: str) -> str:
        return "read" * (location in readable) + "write" * (location in writable) or "none"

    default = get_access("Other")
    exceptions = [f"{text}: {get_access(key)}" for key, text in LOCATIONS.items() if get_access(key) != default]
    if not exceptions:
        return [] if default == "readwrite" else [f"memory({default})"]
    return [f"memory({', '.join([default] * (default != 'none') + exceptions)})"]


def write_distinct(path: Path, lines: list[str]) -> dict[str, int]:
    """Writes each line once, and returns its byte offset."""
    offsets, size = {}, 0
    for line in sorted(set(lines)):
        offsets[line] = size
        size += len(line) + 1
    path.write_bytes("".join(line + "\n" for line in offsets).encode("ascii"))
    return offsets


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    descriptions: dict[str, dict[int, tuple[str, str]]] = {}
    versions = []
    for argument in sys.argv[1:]:
        version, paths = argument.split("=", 1)
        definitions = Definitions(int(version), *paths.split(":", 1))
        versions.append(definitions.version)
        for intrinsic in definitions.get_instances("Intrinsic"):
            name = intrinsic["LLVMName"] or "llvm." + intrinsic["!name"].removeprefix("int_").replace("_", ".")
            descriptions.setdefault(name, {})[definitions.version] = definitions.format_table_lines(intrinsic)
    versions.sort(reverse=True)
    if versions != list(range(versions[0], versions[-1] - 1, -1)):
        sys.exit(f"expected consecutive versions, found {versions}")
    table = Path(__file__).with_name("table")
    pairs = [pair for by_version in descriptions.values() for pair in by_version.values()]
    signatures = write_distinct(table / "signatures.txt", [pair[0] for pair in pairs])
    attributes = write_distinct(table / "attributes.txt", [pair[1] for pair in pairs])

    def format_revisions(by_version: dict[int, tuple[str, str]]) -> str:
        runs = [(pair, list(run)) for pair, run in groupby(versions, by_version.get)]
        return ";".join(f"{run[-1]} {run[0]} {signatures[pair[0]]} {attributes[pair[1]]}" for pair, run in runs if pair)

    lines = {name: format_revisions(by_version) for name, by_version in sorted(descriptions.items())}
    revisions = write_distinct(table / "revisions.txt", list(lines.values()))
    names = (f"{name} {revisions[line]}\n" for name, line in lines.items())
    (table / "names.txt").write_bytes("".join(names).encode("ascii"))


if __name__ == "__main__":
    main()
