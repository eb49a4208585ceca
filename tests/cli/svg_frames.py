"""Reads one of render's SVGs as a plain image shows it. See pictures.bash for the uses."""

import re
import sys
import xml.etree.ElementTree as ElementTree

SVG = "{http://www.w3.org/2000/svg}"


def painted(root):
    """The boxes that cairo drew, as (left, top, right, bottom, colour)."""
    for path in root.iter(SVG + "path"):
        fill = re.search(r"rgb\(([^)]*)\)", path.get("fill") or path.get("style"))
        colour = "".join(f"{round(float(part) * 2.55):02x}" for part in re.findall(r"[\d.]+", fill[1]))
        for box in path.get("d").split("Z")[:-1]:
            numbers = [float(number) for number in re.findall(r"[\d.]+", box)][-8:]
            yield min(numbers[::2]), min(numbers[1::2]), max(numbers[::2]), max(numbers[1::2]), colour


def frames(root):
    for group in root.find(f".//{SVG}g[@id='frames']"):
        box = group.find(f".//{SVG}rect").attrib
        yield box | {"tooltip": group.findtext(SVG + "title"), "label": group.findtext(f".//{SVG}text", "")}


def colour_of(root, frame):
    x, y = float(frame["x"]) + float(frame["width"]) / 2, float(frame["y"]) + 1
    return next(
        colour for left, top, right, bottom, colour in painted(root) if left <= x <= right and top <= y < bottom
    )


def main(path, name=None, field=None):
    root = ElementTree.parse(path).getroot()
    if name == "--texts":
        print("\n".join(text.text for text in root.iter(SVG + "text")))
    elif name is None:
        for frame in frames(root):
            print(*(frame[key] for key in ("x", "y", "width", "height")), frame["tooltip"].split("\n")[0])
    else:
        frame = next(frame for frame in frames(root) if frame["tooltip"].startswith(name + " ("))
        print(colour_of(root, frame) if field == "colour" else frame[field])


main(*sys.argv[1:])
