import os
import stat

import pytest

from monots import DataError
from monots.output import atomic_path

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes and pipes")


def write(path, text):
    with atomic_path(path) as draft:
        draft.write_text(text)
    return draft


def test_the_file_appears_only_when_it_is_whole(tmp_path):
    path = tmp_path / "out.csv.gz"
    with atomic_path(str(path)) as draft:
        draft.write_text("new")
        assert draft.name == path.name
        assert not path.exists()
    assert path.read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_a_failure_leaves_the_old_file_and_no_litter(tmp_path, error):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(error), atomic_path(path) as draft:
        draft.write_text("half")
        raise error
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@posix_only
def test_permissions_are_those_of_an_ordinary_write(tmp_path):
    plain, path = tmp_path / "plain", tmp_path / "out"
    plain.write_text("")
    write(path, "new")
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o640)
    write(path, "newer")
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@posix_only
def test_the_draft_inherits_from_its_folder_and_is_as_private_as_the_old_file(tmp_path):
    """On Windows, a folder made with mode 0o700 gives its files an owner-only ACL."""
    plain, path = tmp_path / "plain", tmp_path / "out"
    plain.mkdir()
    path.touch(0o600)
    with atomic_path(path) as draft:
        draft.write_text("secret")
        assert draft.parent.stat().st_mode == plain.stat().st_mode
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600


@posix_only
def test_a_link_is_followed(tmp_path):
    link, real = tmp_path / "latest.csv", tmp_path / "real"
    link.symlink_to(real)
    for text in ("first", "second"):
        assert write(link, text).suffix == ".csv"
        assert link.is_symlink()
        assert real.read_text() == text


@posix_only
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write(pipe, "through")
        assert reader.read() == "through"
    assert pipe.is_fifo()


def test_a_bad_destination_is_refused_by_name(tmp_path):
    for path, reason in [(tmp_path, "is a folder"), (tmp_path / "no" / "x", "no folder"), (None, "not None")]:
        with pytest.raises(DataError, match=reason):
            write(path, "")
