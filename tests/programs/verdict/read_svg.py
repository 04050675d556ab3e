"""Parses a roofline plot, and prints its roofs and dots as JSON.

A dot's figures are read off its position by the grid lines, as a reader would.
"""

import json
import math
import sys
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"
root = ElementTree.parse(sys.argv[1]).getroot()


def figure_at(axis: str, position: float) -> float:
    elements = list(root)
    ticks = [
        (float(line.attrib[axis + "1"]), math.log(float(label.text or "")))
        for line, label in zip(elements, elements[1:])
        if line.get("class") == axis
    ]
    (first, low), (last, high) = ticks[0], ticks[-1]
    return math.exp(low + (high - low) * (position - first) / (last - first))


groups = list(root.iter(SVG + "g"))
plot = {
    "roofs": [group.get("data-name") for group in groups if group.get("class") == "roof"],
    "dots": {
        group.get("data-name"): [figure_at(axis, float(dot.attrib["c" + axis])) for axis in "xy"]
        for group in groups
        for dot in group.iter(SVG + "circle")
    },
    "texts": [text.text for text in root.iter(SVG + "text")],
}
json.dump(plot, sys.stdout)
