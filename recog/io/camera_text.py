"""The keys and values in a camera file's text: JSON, YAML, XML or a bare matrix."""

import re
from typing import Any

import orjson

_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//.*|/\*[\s\S]*?\*/')  # OpenCV writes comments into JSON
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def parsed(text: str) -> Any:
    bare = re.sub(r"[\s,;\[\]]+", " ", re.sub(r"#.*", "", text)).split()
    if len(bare) == 9 and all(re.fullmatch(_NUMBER, word) for word in bare):
        return {"K": bare}
    if text.startswith(("{", "[", "//", "/*")):
        return orjson.loads(_STRING_OR_COMMENT.sub(lambda found: found[1] or "", text))
    return _parsed_xml(text) if text.startswith("<") else _parsed_yaml(text)


def _parsed_xml(text: str) -> Any:
    from xml.etree import ElementTree

    def content(node: ElementTree.Element) -> Any:
        return {child.tag: content(child) for child in node} if len(node) else (node.text or "").strip()

    try:
        return content(ElementTree.fromstring(text))
    except ElementTree.ParseError as error:
        raise ValueError(error) from None


def _parsed_yaml(text: str) -> Any:
    import yaml

    # OpenCV's `%YAML:1.0` is no valid directive. The base loader builds only text, lists and dicts, whatever the tags.
    try:
        return next(yaml.load_all(re.sub(r"(?m)^%YAML.*", "", text), yaml.BaseLoader), None)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None
