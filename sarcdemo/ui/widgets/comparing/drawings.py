"""The example pictures, drawn when they are first asked for."""

from collections.abc import Callable
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from sarcdemo.core import Picture
from sarcdemo.data.pictures.loading import load_picture

WIDTH, HEIGHT = 1280, 960  # twice the final size, which smooths the edges


def _cloud(pen: ImageDraw.ImageDraw, x: int, y: int, colour: str) -> None:
    for across, down, radius in ((-130, 30, 80), (-30, -25, 115), (105, 20, 90)):
        pen.circle((x + across, y + down), radius, colour)
    pen.rectangle((x - 130, y + 30, x + 105, y + 110), colour)


def _beach(pen: ImageDraw.ImageDraw, sky: str, sea: str, sand: str) -> None:
    pen.rectangle((0, 0, WIDTH, 560), sky)
    pen.rectangle((0, 560, WIDTH, HEIGHT), sea)
    pen.ellipse((-400, 680, WIDTH + 400, 1400), sand)
    pen.line((400, 480, 400, 860), "#5b4636", 14)
    for stripe in range(6):
        pen.pieslice((190, 400, 610, 760), 180 + 30 * stripe, 210 + 30 * stripe, "#fff4e6" if stripe % 2 else "#e2533d")
    pen.polygon(((520, 810), (800, 810), (860, 890), (560, 890)), "#2f8f83")


def _storm(pen: ImageDraw.ImageDraw) -> None:
    _beach(pen, "#66717f", "#3c5566", "#a99c7f")
    pen.polygon(((950, 230), (860, 420), (930, 420), (880, 570), (1040, 360), (965, 360), (1030, 230)), "#ffe066")
    for x, y in ((200, 140), (600, 110), (1010, 160)):
        _cloud(pen, x, y, "#39414d")
    for drop in range(130):
        x, y = drop * 197 % WIDTH, 270 + drop * 113 % 650
        pen.line((x, y, x - 16, y + 46), "#cfdbe6", 4)


def _sunshine(pen: ImageDraw.ImageDraw) -> None:
    _beach(pen, "#8fd3f4", "#2b9ad0", "#f6dfa4")
    pen.circle((1020, 210), 120, "#ffd43b")
    _cloud(pen, 330, 170, "#ffffff")


def _traffic(pen: ImageDraw.ImageDraw) -> None:
    pen.rectangle((0, 0, WIDTH, HEIGHT), "#343a44")
    colours = ("#e2533d", "#f2b632", "#4c8fdb", "#e9ecef", "#4fae7c")
    for lane, y in enumerate((330, 560)):
        for car, x in enumerate(range(-60 - 130 * lane, WIDTH, 300)):
            colour = colours[(car + 2 * lane) % len(colours)]
            pen.rounded_rectangle((x + 55, y - 70, x + 215, y + 30), 36, colour)
            pen.rounded_rectangle((x + 75, y - 52, x + 195, y), 18, "#cfe8f7")
            pen.rounded_rectangle((x, y, x + 275, y + 85), 26, colour)
            for wheel in (65, 210):
                pen.circle((x + wheel, y + 85), 32, "#15171b", "#8d939c", 7)
    font = ImageFont.load_default(96)
    for y, words in ((130, "I just love spending"), (830, "my evenings like this")):
        pen.text((WIDTH / 2, y), words, "white", font, "mm", stroke_width=2)


def _chat(pen: ImageDraw.ImageDraw) -> None:
    pen.rectangle((0, 0, WIDTH, HEIGHT), "#eef0f4")
    font = ImageFont.load_default(68)
    pen.rounded_rectangle((60, 130, 1000, 410), 56, "white")
    pen.text((120, 185), "Your flight is delayed\nby another six hours.", "#1d1b22", font, spacing=24)
    pen.rounded_rectangle((250, 520, 1220, 800), 56, "#2563d6")
    pen.text((310, 575), "Wonderful. I was hoping\nto sleep on this floor.", "white", font, spacing=24)


# By name: what it shows, its caption, and how to draw it.
DRAWINGS: dict[str, tuple[str, str, Callable[[ImageDraw.ImageDraw], None]]] = {
    "storm": ("A beach in a storm", "Perfect weather for our one day at the beach.", _storm),
    "sunshine": ("A sunny beach", "A quiet morning at the beach before the crowds came.", _sunshine),
    "traffic": ("A meme about traffic", "", _traffic),
    "chat": ("A screenshot of a chat", "", _chat),
}


@cache
def drawn(name: str) -> Picture:
    canvas = Image.new("RGB", (WIDTH, HEIGHT))
    DRAWINGS[name][2](ImageDraw.Draw(canvas))
    return load_picture(canvas.reduce(2))
