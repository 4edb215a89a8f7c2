"""Replacing a file: whole or not at all."""

import os
from unittest.mock import Mock

import pytest

from motherlode.io.write.files import write_file


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def failing():
        yield b"half"
        raise KeyboardInterrupt

    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_file(path, failing())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("takes_advice", [True, False])
def test_a_file_is_replaced_by_large_and_small_pieces_in_order(tmp_path, monkeypatch, takes_advice):
    if not takes_advice:
        monkeypatch.setattr(os, "posix_fadvise", Mock(side_effect=OSError), raising=False)
    (path := tmp_path / "out.csv").write_text("old")
    write_file(path, pieces := [b"head", *(bytes([n]) * 2**19 for n in range(3)), b"tail"])
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"".join(pieces)]


def test_writing_keeps_a_files_permissions_and_links(tmp_path):
    (path := tmp_path / "out.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    write_file(link, [b"new"])
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o600)
