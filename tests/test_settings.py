import pytest

from sarcdemo.errors import InputError
from sarcdemo.settings import settings


def test_the_working_folders_file_wins_over_the_homes(home, tmp_path):
    (home / "sarcdemo.toml").write_text('default_detector = "baseline/never"')
    assert settings().default_detector == "baseline/never"
    (tmp_path / "sarcdemo.toml").write_text('default_detector = "baseline/always"\r\n', encoding="utf-8-sig")
    assert settings().default_detector == "baseline/always"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"default_detektor = 'a'", "default_detektor: no such key"), (b"= 1", "not valid TOML"), (b"\xff\xfe", "UTF-8")],
)
def test_a_wrong_file_is_named_with_its_fault(home, content, cause):
    (home / "sarcdemo.toml").write_bytes(content)
    with pytest.raises(InputError, match=f"sarcdemo.toml.*{cause}"):
        settings()


def test_an_unwritable_home_gets_one_line(cli, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "file" / "home"))
    outcome = cli("predict", "Lovely.")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert "Set SARCDEMO_HOME" in outcome.err
