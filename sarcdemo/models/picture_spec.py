"""The keys that every recipe for posts with pictures has in its [model] table."""

from typing import Literal

from pydantic import PositiveInt

from sarcdemo.settings.section import Section


class PictureSpec(Section):
    picture_fit: Literal["pad", "crop"] = "pad"  # the usual crop loses the top and bottom lines of a meme
    shots: PositiveInt | Literal["all"] = "all"  # of each label, to train on; and as many to validate on
    small_download: bool = False  # draw the shots from as few parts of the dataset's files as hold them

    @property
    def sees_pictures(self) -> bool:
        return True
