import base64
import io
import random
import struct
import zlib

import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, PngImagePlugin

from sarcdemo.data.pictures import loading
from sarcdemo.data.pictures.loading import data_url, load_picture, to_pil
from sarcdemo.errors import InputError

pillow_heif.register_heif_opener()
PLACE = "52 Secret Street"


def halves(mode="RGB"):
    """Red on the left and blue on the right."""
    image = Image.new("RGB", (96, 64), "red")
    image.paste("blue", (48, 0, 96, 64))
    return image.convert(mode)


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def tags(orientation=1):
    exif = Image.Exif()
    exif[0x0112] = orientation
    exif.get_ifd(0x8825)[0x12] = PLACE
    return exif.tobytes()


def near(pixel, colour):
    return all(abs(one - other) < 30 for one, other in zip(pixel, colour, strict=True))


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *((kind, "RGB", {}) for kind in ("JPEG", "PNG", "WEBP", "GIF", "HEIF", "AVIF")),
        ("JPEG", "CMYK", {}),
        ("JPEG", "RGB", {"progressive": True, "restart_marker_rows": 1}),
        ("JPEG", "RGB", {"icc_profile": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()}),
        ("JPEG", "RGB", {"icc_profile": b"broken"}),
        ("PNG", "P", {}),
        ("PNG", "RGBA", {}),
        ("GIF", "RGB", {"save_all": True, "append_images": [Image.new("RGB", (96, 64), "green")]}),
        ("PNG", "RGB", {"save_all": True, "append_images": [Image.new("RGB", (96, 64), "green")]}),
    ],
)
def test_each_format_loads_under_any_name_and_loads_again_unchanged(kind, mode, options, tmp_path):
    (tmp_path / "wrong.txt").write_bytes(saved(halves(mode), kind, **options))
    picture = load_picture(tmp_path / "wrong.txt")
    image = to_pil(picture)
    assert image.size == (96, 64)
    assert near(image.getpixel((10, 30)), (255, 0, 0)) and near(image.getpixel((85, 30)), (0, 0, 255))
    assert load_picture(picture.data) == picture


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", [1, 6])
def test_a_photo_is_turned_upright_and_loses_its_location(kind, orientation):
    original = saved(halves(), kind, exif=tags(orientation))
    assert PLACE.encode() in original
    picture = load_picture(original)
    assert PLACE.encode() not in picture.data
    image = to_pil(picture)
    assert not image.getexif()
    assert image.size == ((96, 64) if orientation == 1 else (64, 96))
    assert near(image.getpixel((10, 10)), (255, 0, 0))


def test_comments_and_appended_files_go_while_the_pixels_stay_exact():
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Location", PLACE)
    for original in (saved(halves(), "JPEG", comment=PLACE, xmp=PLACE.encode()), saved(halves(), "PNG", pnginfo=notes)):
        picture = load_picture(original + saved(halves(), "JPEG", exif=tags()))
        assert PLACE.encode() not in picture.data
        assert to_pil(picture).tobytes() == Image.open(io.BytesIO(original)).tobytes()
    assert PLACE.encode() not in load_picture(Image.open(io.BytesIO(saved(halves(), "JPEG", comment=PLACE)))).data


def test_sixteen_bit_grey_keeps_its_shade():
    image = to_pil(load_picture(saved(Image.new("I;16", (8, 8), 0x4040), "PNG")))
    assert image.getpixel((0, 0)) == (64, 64, 64)


@pytest.mark.parametrize(("ink", "background"), [("black", (255, 255, 255)), ("white", (0, 0, 0))])
def test_writing_on_transparency_stays_visible(ink, background):
    image = Image.new("RGBA", (32, 32))
    image.paste(ink, (8, 8, 24, 24))
    assert to_pil(load_picture(saved(image, "PNG"))).getpixel((0, 0)) == background


def test_a_huge_picture_is_shrunk_by_area_so_that_a_tall_one_keeps_its_width(monkeypatch):
    monkeypatch.setattr(loading, "KEPT_PIXELS", 400_000)
    assert to_pil(load_picture(Image.new("RGB", (100, 4000)))).size == (100, 4000)
    shrunk = load_picture(Image.new("RGB", (1000, 1600)))
    assert to_pil(shrunk).size == (500, 800)
    assert load_picture(shrunk.data) == shrunk


def png_claiming(width, height):
    original = saved(halves(), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + original[24:29]
    return original[:12] + header + struct.pack(">I", zlib.crc32(header)) + original[33:]


NOISE = Image.frombytes("RGB", (64, 64), random.Random(0).randbytes(64 * 64 * 3))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "another kind"),
        (lambda: saved(NOISE, "JPEG")[:1500], "cut short"),
        (lambda: saved(NOISE, "PNG")[:1500], "cut short"),
        (lambda: bytes(loading.MAX_BYTES + 1), "25 MB"),
        (lambda: png_claiming(10_001, 10_000), "100 megapixels"),
        (lambda: png_claiming(60_000, 60_000), "100 megapixels"),
        (lambda: png_claiming(1, 90_000_000), "300,000 pixels"),
        (lambda: "missing.png", "No such file"),
        (lambda: 7, "not int"),
    ],
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_bad_file_is_refused_with_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        load_picture(make())


@given(st.sampled_from(["JPEG", "PNG", "GIF", "WEBP"]), st.integers(0, 700), st.binary(min_size=1, max_size=4))
def test_a_corrupted_file_is_refused_or_gives_a_sound_picture(kind, position, junk):
    original = saved(NOISE, kind)
    try:
        picture = load_picture(original[:position] + junk + original[position + len(junk) :])
    except InputError:
        return
    assert to_pil(picture).mode == "RGB"
    assert load_picture(picture.data) == picture


def test_a_data_url_fits_its_side():
    heading, _, content = data_url(load_picture(halves()), 48).partition(",")
    assert heading == "data:image/png;base64"
    assert Image.open(io.BytesIO(base64.b64decode(content))).size == (48, 32)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "LA"])
def test_a_huge_picture_is_never_copied_whole_and_shrinks_as_if_it_were(mode, monkeypatch):
    monkeypatch.setattr(loading, "KEPT_PIXELS", 1_600)
    monkeypatch.setattr(loading, "STRIP_PIXELS", 500)
    image = Image.frombytes("RGBA", (100, 100), random.Random(0).randbytes(40_000)).convert(mode)
    plain = image.convert("RGBA" if image.has_transparency_data else "RGB")
    expected = load_picture(plain.resize((40, 40), Image.Resampling.BICUBIC))
    data, made, new = saved(image, "PNG"), [], Image.Image._new
    monkeypatch.setattr(Image.Image, "_new", lambda self, core: made.append(core.size) or new(self, core))
    assert load_picture(data) == expected
    assert made and (100, 100) not in made


def test_a_webp_has_half_the_limit():
    assert load_picture(saved(NOISE, "PNG"), max_pixels=64 * 64)
    with pytest.raises(InputError, match="megapixels"):
        load_picture(saved(NOISE, "WEBP"), max_pixels=64 * 64)
