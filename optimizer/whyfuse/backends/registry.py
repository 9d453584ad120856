"""From what a user writes for a backend to the backend."""

from functools import cache, lru_cache
from pathlib import Path

from whyfuse.backends.backend import Backend, read_profile_file
from whyfuse.backends.profile import parse_profile
from whyfuse.errors import OptionError, suggest
from whyfuse.files import user_path

LAST_RESORT = "CpuRef"
DEFAULT_BACKENDS = ("GpuAcc", "CpuAcc", LAST_RESORT)
BUILT_IN = ("NpuAcc", *DEFAULT_BACKENDS)

BackendLike = str | Path | Backend | type[Backend]


def find_backend(wanted: BackendLike) -> Backend:
    """A built-in name in any case, the path of a profile, a Backend, or a subclass of it."""
    if isinstance(wanted, Backend):
        return wanted
    if isinstance(wanted, type) and issubclass(wanted, Backend):
        return wanted()  # type: ignore[call-arg]  # a subclass brings its own profile
    if isinstance(wanted, Path) or str(wanted).strip().lower().endswith(".toml"):
        path = user_path(str(wanted).strip())
        return _from_bytes(read_profile_file(path), str(path))
    return _built_in(_built_in_name(str(wanted)))


def profile_text(name: str) -> str:
    """A built-in profile as it is written, to start one's own from."""
    file = Path(__file__).parent / "profiles" / f"{_built_in_name(name)}.toml"
    return file.read_text(encoding="utf-8")


def _built_in_name(wanted: str) -> str:
    for name in BUILT_IN:
        if name.casefold() == wanted.strip().casefold():
            return name
    raise OptionError(f"There is no backend named {wanted!r}{suggest(wanted, BUILT_IN)}")


@cache
def _built_in(name: str) -> Backend:
    return Backend(parse_profile(profile_text(name).encode(), f"{name}.toml"))


# By content, so that an unchanged file keeps its cached stages and an edited one does not.
@lru_cache(maxsize=32)
def _from_bytes(data: bytes, file: str) -> Backend:
    return Backend(parse_profile(data, file))
