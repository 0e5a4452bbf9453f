"""Write a set of files completely or not at all, never at the cost of someone else's file.

A hidden ledger in the folder records a digest of each file written. A file may be replaced or
removed only while it still matches its digest.
"""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

from likelihood_course.errors import UserError

LEDGER = ".likelihood.json"


def foreign_files(folder: Path, names: Iterable[str], owner: str) -> list[str]:
    """Return those of `names` that exist in `folder` but are not as `owner` wrote them."""
    digests = _read_ledger(folder).get(owner, {})

    def is_foreign(path: Path) -> bool:
        if path.is_symlink() or path.is_dir():
            return True
        return path.exists() and _digest(path.read_bytes()) != digests.get(path.name)

    return sorted(name for name in set(names) if is_foreign(folder / name))


def check_writable(folder: Path, names: Iterable[str], owner: str) -> None:
    """Raise the `UserError` that `write_files` would, before any time is spent on the content."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file, not a folder.")
    earlier = _read_ledger(folder).get(owner, {})
    if foreign := foreign_files(folder, [*names, *earlier], owner):
        raise UserError(
            f"Nothing was written, because these files in {folder} have been edited or were "
            f"not written by this command: {', '.join(foreign)}. "
            "Move them away, or choose another folder."
        )


def write_files(
    folder: Path, files: Mapping[str, bytes], owner: str, *, keep_foreign: bool = False
) -> list[str]:
    """Replace what `owner` last wrote in `folder` with `files`.

    Parameters
    ----------
    folder
        Created if need be.
    files
        Content by file name.
    owner
        The kind of output, such as ``"handouts"``. Several can share a folder.
    keep_foreign
        Write around files that were edited or are someone else's, instead of refusing.

    Returns
    -------
    list of str
        The names in `files` that were left alone because their content differs.
    """
    if not keep_foreign:
        check_writable(folder, files, owner)
    ledger = _read_ledger(folder)
    earlier = ledger.get(owner, {})
    foreign = foreign_files(folder, [*files, *earlier], owner)
    fresh = {name: content for name, content in files.items() if name not in foreign}
    ledger[owner] = {name: _digest(content) for name, content in files.items()}
    replace_files(
        folder,
        fresh | {LEDGER: json.dumps(ledger, indent=1, sort_keys=True).encode("utf-8")},
        remove=[name for name in earlier if name not in foreign],
    )
    return [
        name
        for name in foreign
        if name in files
        and not ((folder / name).is_file() and (folder / name).read_bytes() == files[name])
    ]


def replace_files(folder: Path, files: Mapping[str, bytes], remove: Iterable[str] = ()) -> None:
    """Put `files` in `folder` and take out `remove`; if any step fails, undo them all."""
    staging = folder / f".likelihood-{uuid.uuid4().hex[:8]}"
    new, old = staging / "new", staging / "old"
    moves = [(folder / name, old / name) for name in {*files, *remove} if (folder / name).exists()]
    moves += [(new / name, folder / name) for name in files]
    done = []
    try:
        new.mkdir(parents=True)
        old.mkdir()
        for name, content in files.items():
            (new / name).write_bytes(content)
        for source, target in moves:
            source.replace(target)
            done.append((source, target))
    except BaseException as error:
        for source, target in reversed(done):
            target.replace(source)
        shutil.rmtree(staging, ignore_errors=True)
        if isinstance(error, OSError):
            raise UserError(
                f"Could not write in {folder}, so it is as it was: {error}. "
                "If one of its files is open in another program, close it and try again."
            ) from error
        raise
    shutil.rmtree(staging)


def _read_ledger(folder: Path) -> dict[str, dict[str, str]]:
    path = folder / LEDGER
    if not path.is_file():
        return {}
    try:
        return {
            # A name with a folder in it was not written here, whatever the ledger says.
            owner: {name: digest for name, digest in files.items() if Path(name).name == name}
            for owner, files in json.loads(path.read_bytes()).items()
        }
    except (ValueError, AttributeError) as error:
        raise UserError(f"{path} is damaged. Delete it, or choose another folder.") from error


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
