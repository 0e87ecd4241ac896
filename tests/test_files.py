import errno

import pytest

from sarcdemo.errors import SarcdemoError
from sarcdemo.files import replacing


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    target = tmp_path / "out" / "table.csv"
    with replacing(target) as draft:
        draft.write_text("whole")
    with pytest.raises(SarcdemoError, match=r"No space left.*Free some space"), replacing(target) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [path.read_text() for path in target.parent.iterdir()] == ["whole"]
