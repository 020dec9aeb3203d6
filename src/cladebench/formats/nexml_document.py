"""Opening a NeXML document, and handing its blocks to DendroPy.

DendroPy drops labels, and takes a document only in its strictest form. So the labels are taken
from the XML, and DendroPy gets a copy in which every taxon and state is known by its id.
"""

from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

lazy import dendropy

from cladebench.core.errors import InputError

TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"
_NAMESPACE = "http://www.nexml.org/2009"


def label_of(element: Element) -> str:
    return " ".join(element.get("label", "").split())


def parse_document(text: str) -> tuple[Element, dict[str, str]]:
    """The document without namespaces or annotations, and the name of each taxon by its id."""
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"the XML cannot be read: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [child for child in element if child.tag.rpartition("}")[2] != "meta"]
    if root.tag != "nexml":
        raise InputError(f"the file is XML, but <{root.tag[:30]}> and not NeXML")
    names: dict[str, str] = {}
    for otu in root.iter("otu"):
        key = otu.get("id", "")
        if key in names:
            raise InputError(f"two taxa have the id {key!r}")
        names[key] = label_of(otu) or key
        otu.set("label", key)
    return root, names


def through_dendropy(root: Element, block: Element) -> Any:
    """DendroPy's data set for one block of a document."""
    alone = Element("nexml", xmlns=_NAMESPACE)
    alone.extend([*root.findall("otus"), block])
    try:
        text = ElementTree.tostring(alone, "unicode")
        return dendropy.DataSet.get(data=text, schema="nexml", case_sensitive_taxon_labels=True)
    except KeyError as error:
        key = error.args[0][-1] if isinstance(error.args[0], tuple) else error.args[0]
        raise InputError(f"the NeXML refers wrongly to {key!r}") from None
    except Exception as error:  # DendroPy raises plain exceptions, of many types
        raise InputError(f"the NeXML cannot be read: {str(error)[:200]}") from None
