"""Asks Vulkan for its adapters.

The WebGPU plugin names none, and takes its device's type from the machine's hardware, although
the only driver may be a software one.
"""

import ctypes
from typing import NamedTuple

_INSTANCE_CREATE_INFO = 1
# The values of VkPhysicalDeviceType, as WebGPU prefers them: discrete, integrated, virtual, other.
_GPU_TYPES, _CPU_TYPE = (2, 1, 3, 0), 4


class Adapter(NamedTuple):
    name: str
    is_software: bool


class _CreateInfo(ctypes.Structure):
    _fields_ = (("type", ctypes.c_uint32), ("rest", ctypes.c_uint64 * 8))


class _Properties(ctypes.Structure):
    _fields_ = (
        ("versions_and_ids", ctypes.c_uint32 * 4),
        ("type", ctypes.c_uint32),
        ("name", ctypes.c_char * 256),
        ("rest", ctypes.c_uint64 * 256),  # more than its limits need
    )


def preferred_adapter() -> Adapter | None:
    """None where there is no Vulkan loader of Linux, or no driver."""
    try:
        vulkan = ctypes.CDLL("libvulkan.so.1")
    except OSError:
        return None
    instance, info = ctypes.c_void_p(), _CreateInfo(_INSTANCE_CREATE_INFO)
    if vulkan.vkCreateInstance(ctypes.byref(info), None, ctypes.byref(instance)):
        return None
    handles = (ctypes.c_void_p * 32)()
    count = ctypes.c_uint32(len(handles))
    failed = vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), handles) < 0
    found = []
    for handle in () if failed else handles[: count.value]:
        found.append(properties := _Properties())
        vulkan.vkGetPhysicalDeviceProperties(ctypes.c_void_p(handle), ctypes.byref(properties))
    vulkan.vkDestroyInstance(instance, None)
    best = min(found, key=lambda each: (*_GPU_TYPES, _CPU_TYPE).index(each.type), default=None)
    if best is None:
        return None
    return Adapter(best.name.decode(errors="replace"), best.type == _CPU_TYPE)
