"""Loads users' pictures and makes them upright, opaque, of bounded size and free of metadata."""

import base64
import io
import math
import re
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

from PIL import Image, ImageCms, ImageOps, ImageStat, UnidentifiedImageError

from sarcdemo.core import Picture
from sarcdemo.errors import InputError

MAX_BYTES = 25 * 2**20
MAX_PIXELS = 100_000_000
MAX_SIDE = 300_000  # each row and column takes memory of its own
STRIP_PIXELS = 1_000_000
KEPT_PIXELS = 16_000_000  # an area rather than a side, so that a very tall screenshot stays legible
KEPT_SIDE = 30_000
PNG_BYTES = 3_500_000  # past this a picture is a photograph, and JPEG suits it
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "TIFF", "BMP")
FORMAT_NAMES = "JPEG, PNG, WebP, GIF, HEIC or AVIF"
PHOTO_FORMATS = ("JPEG", "MPO", "HEIF", "AVIF")
ORIENTATION_TAG = 0x0112

JFIF_HEADER = b"\xff\xd8\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"
JPEG_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
JPEG_END, JPEG_SCAN, JPEG_FIRST_METADATA = 0xD9, 0xDA, 0xE0

# Pillow warns from 89 megapixels; MAX_PIXELS is checked here before anything is decoded.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def load_picture(
    source: str | Path | bytes | Image.Image, name: str | None = None, *, max_pixels: int = MAX_PIXELS
) -> Picture:
    """Make a clean picture from a path, a file's bytes or a PIL image. Loading it again gives the same bytes."""
    if isinstance(source, str | Path):
        name = name or Path(source).name
        source = _read(Path(source).expanduser())
    if not isinstance(source, bytes | Image.Image):
        raise InputError(f"A picture must be a path, bytes or a PIL image, not {type(source).__name__}.")
    subject = f"The picture {name}" if name else "The picture"
    if isinstance(source, bytes) and len(source) > MAX_BYTES:
        raise InputError(f"{subject} is larger than the limit of {MAX_BYTES >> 20} MB. Save it smaller.")

    def too_many_pixels(limit: int) -> InputError:
        return InputError(f"{subject} has more than the limit of {limit // 10**6} megapixels. Shrink it.")

    try:
        image = _open(source) if isinstance(source, bytes) else source
        limit = max_pixels // 2 if image.format == "WEBP" else max_pixels  # its decoder holds several copies
        if image.width * image.height > limit:
            raise too_many_pixels(limit)
        if max(image.size) > MAX_SIDE:
            raise InputError(f"{subject} has a side longer than the limit of {MAX_SIDE:,} pixels. Crop it.")
        if isinstance(source, bytes) and (stripped := _stripped(image, source)):
            return Picture(stripped)
        photo = image.format in PHOTO_FORMATS
        if isinstance(source, bytes):
            ImageOps.exif_transpose(image, in_place=True)  # a copy would double the memory
        else:
            image = ImageOps.exif_transpose(image)
        return Picture(_encode(_normalised(image), photo=photo))
    except Image.DecompressionBombError:
        raise too_many_pixels(max_pixels) from None
    except UnidentifiedImageError:
        raise InputError(f"{subject} is empty, damaged or of another kind. Use a {FORMAT_NAMES} file.") from None
    except InputError:
        raise
    except Exception as error:  # each decoder has its own kinds of error for a broken file
        raise InputError(f"{subject} is damaged or cut short. Save or download it again.") from error


def to_pil(picture: Picture) -> Image.Image:
    return Image.open(io.BytesIO(picture.data), formats=("JPEG", "PNG")).convert("RGB")


def data_url(picture: Picture, max_side: int) -> str:
    """Encode a picture for a page or an API, with at most `max_side` pixels each way."""
    with Image.open(io.BytesIO(picture.data), formats=("JPEG", "PNG")) as image:
        if max(image.size) > max_side or len(picture.data) > PNG_BYTES:
            image.thumbnail((max_side, max_side), Image.Resampling.LANCZOS)
            picture = Picture(_encode(image, photo=image.format == "JPEG"))
    return f"data:{picture.media_type};base64,{base64.b64encode(picture.data).decode()}"


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "not a valid path"
        raise InputError(f"Cannot read the picture {str(path)!r}: {reason}. Check the path.") from None


@cache
def _register_heic() -> None:
    from pillow_heif import register_heif_opener

    Image.init()
    register_heif_opener()


def _open(data: bytes) -> Image.Image:
    """Open a picture by its content. The list of formats keeps out those that run other programs, such as EPS."""
    _register_heic()
    return Image.open(io.BytesIO(data), formats=[name for name in FORMATS if name in Image.OPEN])


def _kept_size(image: Image.Image) -> tuple[int, int]:
    scale = min(1, math.sqrt(KEPT_PIXELS / (image.width * image.height)), KEPT_SIDE / max(image.size))
    return max(1, int(image.width * scale)), max(1, int(image.height * scale))


def _stripped(image: Image.Image, data: bytes) -> bytes | None:
    """Strip the metadata of a file whose pixels need no change. Nothing is encoded again, so the hash is stable."""
    if image.format not in ("JPEG", "PNG") or image.mode not in ("RGB", "L") or _kept_size(image) != image.size:
        return None
    image.load()
    if image.info.keys() & {"icc_profile", "transparency", "adobe"} or image.getexif().get(ORIENTATION_TAG, 1) != 1:
        return None
    return _stripped_jpeg(data) if image.format == "JPEG" else _stripped_png(data)


def _stripped_jpeg(data: bytes) -> bytes | None:
    """Copy a JPEG's image data up to its end marker. Phones append videos and pictures that have location tags."""
    parts, position = [JFIF_HEADER], 2
    while marker := JPEG_MARKER.search(data, position):
        start, kind = marker.start(), marker.group()[1]
        if kind == JPEG_END:
            return b"".join([*parts, marker.group()])
        position = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if kind == JPEG_SCAN and (following := JPEG_MARKER.search(data, position)):
            position = following.start()
        if kind < JPEG_FIRST_METADATA:
            parts.append(data[start:position])
    return None


def _stripped_png(data: bytes) -> bytes | None:
    parts, position = [data[:8]], 8
    while position + 12 <= len(data):
        kind, end = data[position + 4 : position + 8], position + 12 + int.from_bytes(data[position : position + 4])
        if kind == b"IHDR" and data[position + 16] != 8:  # the bit depth
            return None
        if kind in (b"IHDR", b"IDAT", b"IEND"):
            parts.append(data[position:end])
        if kind == b"IEND":
            return b"".join(parts)
        position = end
    return None


def _normalised(image: Image.Image) -> Image.Image:
    """Convert to 8-bit sRGB. An animation gives its first frame."""
    profile = image.info.get("icc_profile")
    size = _kept_size(image)
    image = _eight_bit(image) if size == image.size else _shrunk(image, size)
    if image.mode == "RGBA":
        image = _flattened(image)
    if profile:
        with suppress(ImageCms.PyCMSError, OSError):  # a broken profile leaves the colours as they are
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    return image.convert("RGB")


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey to white
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _shrunk(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Resize in Pillow's two passes, the first strip by strip, so that no full-size copy is made. Closes `image`."""
    mode = _eight_bit(image.crop((0, 0, 1, 1))).mode
    blended = "RGBa" if mode == "RGBA" else mode  # or the colours of unseen pixels would bleed into the rest
    narrowed = Image.new(blended, (size[0], image.height))
    rows = max(1, STRIP_PIXELS // image.width)
    for top in range(0, image.height, rows):
        strip = _eight_bit(image.crop((0, top, image.width, min(top + rows, image.height)))).convert(blended)
        narrowed.paste(strip.resize((size[0], strip.height), Image.Resampling.BICUBIC), (0, top))
    image.close()
    return narrowed.resize(size, Image.Resampling.BICUBIC).convert(mode)


def _flattened(image: Image.Image) -> Image.Image:
    """Put a transparent picture on white, or on black if what shows is itself nearly white."""
    alpha = image.getchannel("A")
    visible = ImageStat.Stat(image.convert("L"), alpha)
    background = Image.new("RGB", image.size, "black" if visible.count[0] and visible.mean[0] > 225 else "white")
    background.paste(image, mask=alpha)
    return background


def _encode(image: Image.Image, photo: bool) -> bytes:
    image.info = {}  # Pillow would write comments and profiles back
    buffer = io.BytesIO()
    if photo:
        image.save(buffer, "JPEG", quality=90)
    else:
        image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue() if photo or buffer.tell() <= PNG_BYTES else _encode(image, photo=True)
