"""Digits for tests, drawn from shapes that no model was trained on."""

import io

from PIL import Image, ImageDraw

# Polylines in a box 10 wide and 16 high.
_SHAPES = {
    0: ["5,0 2,1 0,5 0,11 2,15 5,16 8,15 10,11 10,5 8,1 5,0"],
    1: ["2,4 6,0 6,16"],
    2: ["0,4 2,1 5,0 8,1 9,4 8,7 0,16 10,16"],
    3: ["1,2 4,0 7,0 9,3 8,6 4,8 8,9 10,12 8,15 4,16 0,14"],
    4: ["7,16 7,0 0,11 10,11"],
    5: ["9,0 2,0 1,7 5,6 8,7 10,11 8,15 4,16 0,14"],
    6: ["8,0 4,2 1,6 0,11 2,15 5,16 8,15 10,12 8,9 5,8 2,9 0,11"],
    7: ["0,0 10,0 4,16"],
    8: ["5,0 2,1 1,4 3,7 8,9 10,12 8,15 5,16 2,15 0,12 2,9 7,7 9,4 8,1 5,0"],
    9: ["10,4 8,1 5,0 2,1 0,4 2,7 5,8 8,7 10,4 9,11 7,15 4,16 1,15"],
}


def draw_digit(digit, size=96, *, pen=0.05, height=0.64, centre=(0.5, 0.5)):
    """Return a dark digit on white. `pen`, `height` and `centre` are shares of `size`."""
    zoom = 4 if size < 500 else 1
    side = size * zoom
    image = Image.new("L", (side, side), 255)
    canvas = ImageDraw.Draw(image)
    unit, width = height * side / 16, max(1, round(pen * side))
    for stroke in _SHAPES[int(digit)]:
        corners = [map(int, point.split(",")) for point in stroke.split()]
        points = [
            (centre[0] * side + (x - 5) * unit, centre[1] * side + (y - 8) * unit)
            for x, y in corners
        ]
        canvas.line(points, fill=0, width=width, joint="curve")
        for end in (points[0], points[-1]):
            canvas.circle(end, width / 2, fill=0)
    return image.reduce(zoom)


def encode(image, format="PNG", **save_args):
    buffer = io.BytesIO()
    image.save(buffer, format, **save_args)
    return buffer.getvalue()
