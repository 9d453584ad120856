"""The CSS and JavaScript, and other data that a wheel holds and a checkout keeps at its root."""

from pathlib import Path


def data_folder(package_folder: Path, name: str) -> Path:
    inside = package_folder / name
    return inside if inside.is_dir() else package_folder.parents[1] / name


ASSETS = data_folder(Path(__file__).parents[1], "assets")


def joined_assets(*patterns: str) -> str:
    """The files that match, each once, in the order of the patterns and then of their names."""
    files = dict.fromkeys(file for pattern in patterns for file in sorted(ASSETS.glob(pattern)))
    return "\n".join(file.read_text(encoding="utf-8") for file in files)
