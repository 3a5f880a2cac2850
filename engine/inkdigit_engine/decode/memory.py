"""Images that are already in memory: numpy arrays and Pillow images."""

import io
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.decode.depth import eight_bit
from inkdigit_engine.decode.raster import Raster
from inkdigit_engine.decode.refusals import check_size, failed
from inkdigit_engine.errors import ImageError
from inkdigit_engine.result import Cause

if TYPE_CHECKING:
    from PIL import Image

ImageSource: TypeAlias = Union[bytes, NDArray[Any], "Image.Image"]


def encode(image: "NDArray[Any] | Image.Image") -> bytes:
    """Return a PNG file that decodes to the same page as the image does, or raise ImageError."""
    from PIL import ExifTags, Image

    raster = read(image)
    exif = Image.Exif()
    if raster.orientation != 1:
        exif[ExifTags.Base.Orientation] = raster.orientation
    file = io.BytesIO()
    Image.fromarray(raster.pixels).save(file, "PNG", compress_level=1, exif=exif)
    return file.getvalue()


def read(image: object) -> Raster:
    """Return a copy of the image's pixels, or raise ImageError."""
    if isinstance(image, np.ndarray):
        return Raster(eight_bit(_channels_last(np.asarray(image))))

    from PIL import Image

    from inkdigit_engine.decode import pillow

    if not isinstance(image, Image.Image):
        raise ImageError(
            Cause.UNSUPPORTED,
            f"A value of type {type(image).__name__} is not an image. "
            "Pass a file's bytes, a numpy array or a Pillow image.",
        )
    _check_pixel_count(*image.size)
    try:
        return pillow.raster_of(image)
    except ImageError:
        raise
    except Exception as error:
        raise failed("Pillow image", error) from error


def _channels_last(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind not in "buif":
        raise ImageError(
            Cause.UNSUPPORTED,
            f"An array of {array.dtype} is not an image. Pass booleans, integers or floats.",
        )
    shape = array.shape
    if array.ndim == 4 and shape[0] == 1:
        array = array[0]
    if array.ndim == 3 and array.shape[2] > 4 and array.shape[0] in (1, 3, 4):
        array = array.transpose(1, 2, 0)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim != 2 and not (array.ndim == 3 and 2 <= array.shape[2] <= 4):
        raise ImageError(
            Cause.UNSUPPORTED,
            f"An array of shape {shape} is not one image. "
            "Pass (rows, columns), with 1, 3 or 4 channels before or after them if it has any.",
        )
    _check_pixel_count(array.shape[1], array.shape[0])
    return array


def _check_pixel_count(width: int, height: int) -> None:
    if not width or not height:
        raise ImageError(
            Cause.UNREADABLE,
            f"The image is empty ({width} x {height} pixels). Check how it was cropped.",
        )
    check_size(width, height)
