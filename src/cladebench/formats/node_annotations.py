"""The supports that MrBayes, BEAST, RevBayes and cladebench put in comments after a node."""

import re

from cladebench.formats.commands import QUOTED

_MARK = "annotated@"
_NODE_OR_SKIPPED = re.compile(
    rf"\)(?P<label>[^\[\](),:;']*)\[&(?P<fields>[^\]]*)\]|\[[^\]]*\]|(?<![\w.]){QUOTED}"
)
_FIELD = re.compile(r"""([^=,{}"]+)=("[^"]*"|\{[^}]*\}|[^,]*)""")
_SUPPORT = re.compile(r"node|posterior|bremer(_upper_bound)?|.*-(gc|frequency|compatible)")
_SYNONYMS = {"prob": "posterior"}


class NodeAnnotations:
    """A tree file's annotated supports, which the grammars of trees pass over as comments.

    Attributes
    ----------
    text
        The file, with a label on each node that has any, by which `supports` finds them.
    """

    def __init__(self, text: str) -> None:
        self._found: dict[str, dict[str, str]] = {}
        self.text = _NODE_OR_SKIPPED.sub(self._relabelled, text)

    def _relabelled(self, match: re.Match[str]) -> str:
        fields = _FIELD.findall(match["fields"] or "")
        named = {_SYNONYMS.get(name.strip(), name.strip()): value for name, value in fields}
        supports = {name: value for name, value in named.items() if _SUPPORT.fullmatch(name)}
        if not supports:
            return match[0]
        label = f"{_MARK}{len(self._found)}"
        self._found[label] = supports
        return f"){label}[{match['fields']}]"

    def supports(self, label: str) -> dict[str, str]:
        """By name, the supports and any number of the node with some label in `text`."""
        return self._found.get(label, {})
