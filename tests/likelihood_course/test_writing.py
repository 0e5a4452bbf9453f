"""The writer replaces only its own files, and does so completely or not at all."""

import hashlib
import json
from pathlib import Path

import pytest

from likelihood_course.errors import UserError
from likelihood_course.writing import LEDGER, write_files


def test_replaces_and_removes_its_own_files_only(tmp_path, snapshot):
    (tmp_path / "mine.txt").write_bytes(b"notes")
    write_files(tmp_path, {"r": b"report"}, "report")
    write_files(tmp_path, {"a": b"1", "b": b"1"}, "handouts")
    write_files(tmp_path, {"a": b"2"}, "handouts")
    files = snapshot(tmp_path)
    del files[LEDGER]
    assert files == {"mine.txt": b"notes", "r": b"report", "a": b"2"}


@pytest.mark.parametrize("name", ["replaced", "removed", "new"])
def test_refuses_to_touch_a_file_that_is_not_as_it_was_written(tmp_path, snapshot, name):
    write_files(tmp_path, {"replaced": b"1", "removed": b"1"}, "handouts")
    (tmp_path / name).write_bytes(b"my edit")
    before = snapshot(tmp_path)
    with pytest.raises(UserError, match=f": {name}\\."):
        write_files(tmp_path, {"replaced": b"2", "new": b"2"}, "handouts")
    assert snapshot(tmp_path) == before


def test_can_write_around_changed_files_time_after_time(tmp_path):
    write_files(tmp_path, {"a": b"1", "b": b"1"}, "notebooks")
    (tmp_path / "a").write_bytes(b"my edit")
    for version in (b"2", b"3"):
        files = {"a": version, "b": version}
        assert write_files(tmp_path, files, "notebooks", keep_foreign=True) == ["a"]
        assert (tmp_path / "a").read_bytes() == b"my edit"
        assert (tmp_path / "b").read_bytes() == version


@pytest.mark.parametrize("failing_move", range(6))
@pytest.mark.parametrize(
    ("cause", "raised"), [(PermissionError, UserError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_failure_at_any_step_changes_nothing(
    tmp_path, monkeypatch, snapshot, failing_move, cause, raised
):
    write_files(tmp_path, {"a": b"1", "b": b"1"}, "handouts")
    before, replace, moves = snapshot(tmp_path), Path.replace, iter(range(100))

    def locked(source, target):
        if next(moves) == failing_move:
            raise cause
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(raised):
        write_files(tmp_path, {"a": b"2", "c": b"2"}, "handouts")
    assert snapshot(tmp_path) == before


def test_a_ledger_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "thesis").write_bytes(b"text")
    (out := tmp_path / "out").mkdir()
    ledger = {"handouts": {"../thesis": hashlib.sha256(b"text").hexdigest()}}
    (out / LEDGER).write_text(json.dumps(ledger), encoding="utf-8")
    write_files(out, {"a": b"1"}, "handouts")
    assert (tmp_path / "thesis").read_bytes() == b"text"


def test_a_damaged_ledger_is_explained(tmp_path):
    (tmp_path / LEDGER).write_bytes(b"{")
    with pytest.raises(UserError, match="damaged"):
        write_files(tmp_path, {"a": b"1"}, "handouts")
