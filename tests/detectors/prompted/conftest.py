import pytest
from PIL import Image

from sarcdemo.data.pictures.loading import load_picture


@pytest.fixture
def configure(home):
    return (home / "sarcdemo.toml").write_text


@pytest.fixture
def picture():
    return lambda colour="red", size=(40, 30): load_picture(Image.new("RGB", size, colour))
