"""Writes the GPU code of a test library: headers as the compilers write them, with no real code."""

import struct

SUFFIX_FLAGS = {"a": 0x100000, "f": 0x200000}


def fatbin(*targets, has_kernel=True):
    """A target is "sm_90a", "lto_90", or "compute_90:8.7" with the version of its PTX."""
    entries = b""
    for target in targets:
        name, _, isa = target.partition(":")
        kind, number = name.split("_")
        major, minor = map(int, (isa or "1.7").split("."))
        code = b".address_size 64" + (b" .text.k .entry k" if has_kernel else b"")
        code = code.ljust(64, b"\0")
        kind = {"compute": 1, "sm": 2, "lto": 8}[kind]
        flags = SUFFIX_FLAGS.get(number[-1], 0)
        sm = int(number.rstrip("af"))
        entries += struct.pack("<HHIQ8xHHI8xQ16x", kind, 1, 64, 64, minor, major, sm, flags) + code
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def bundle(*targets):
    ids = ["host-x86_64-unknown-linux--", *(f"hipv4-amdgcn-amd-amdhsa--{t}" for t in targets)]
    entries = b"".join(struct.pack("<QQQ", 0, 8, len(each)) + each.encode() for each in ids)
    return b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(ids)) + entries


def section(name, content):
    """C source that puts `content` in a section."""
    attributes = f'__attribute__((used, aligned(8), section("{name}")))'
    values = ",".join(map(str, content))
    return f"{attributes} static const unsigned char {name[1:]}[] = {{{values}}};\n"


def kernels(*targets):
    """C source for a library with kernels for `targets`, which are all one vendor's."""
    if "gfx" in targets[0] or "amd" in targets[0]:
        return section(".hip_fatbin", bundle(*targets))
    return section(".nv_fatbin", fatbin(*targets))
