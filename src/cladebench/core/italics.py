"""Which words of a taxon's name are set in italics: the genus and the species, and no others."""

import re
from collections.abc import Collection, Iterator

from cladebench.core.names import as_words

# No genus ends like this.
_RANK_ENDINGS = ("idae", "inae", "oidea", "oidei", "morpha", "morphi", "formes", "aceae", "oideae")
# A few genera do, so these count only when no species follows.
_USUAL_ENDINGS = (
    *("ini", "acea", "ales", "sauria", "suchia", "ischia", "odontia", "poda", "theria", "zoa"),
    *("apsida", "opsida", "aspida", "straci", "ichthyes", "pterygii", "pterygia", "spondyli"),
    *("ostei", "branchii", "dermi", "dermata", "stomata", "phyta", "ornithes", "ceratopsia"),
)
_HIGHER_TAXA = """Amniota Amphibia Annelida Anura Aves Avialae Caudata Chelonia Chordata Crocodylia
    Gymnophiona Insecta Lissamphibia Mammalia Marsupialia Mollusca Placentalia Primates Reptilia
    Rodentia Serpentes Squamata Testudines Trilobita Urodela Vertebrata"""
# A name that starts with one of these, or has one in place of a species, is informal.
_INFORMAL = """ancestor ancestral animal beds bird clade composite dinosaur fish form formation
    fossil group hypothetical ingroup lizard mammal morph morphotype new outgroup quarry root skull
    species specimen stem taxon tetrapod the turtle undescribed unnamed"""
_PARTS = "composite morph morphotype new skull species specimen"  # but these may follow a genus
_INFORMAL_ENDINGS = ("id", "saur", "pod", "morph", "suchian", "saurian", "odont")
# A genus or species may come after one of these.
_QUALIFIERS = "aff cf ex gr nr ssp subsp var x"
# These end the Latin part of a name.
_ENDS = """adult and combined da de del der du et female gen holotype in incertae indet juvenile
    large lato male n nov of only paratype referred sensu small sp specimen spp type van von with"""

_WORD = re.compile(r"""(?P<before>[(\[?†*]*)(?P<word>.*?)(?P<after>[)\]?*,;:]*)""")
_QUOTES = "'\"\u2018\u2019\u201c\u201d"


def _is_latin(word: str) -> bool:
    return len(word) > 1 and word.replace("-", "").isalpha()


def _is_species(word: str) -> bool:
    other = word in (*_QUALIFIERS.split(), *_ENDS.split()) or _is_informal(word)
    return _is_latin(word) and word.islower() and not other


def _is_informal(word: str) -> bool:
    listed = word.lower() in _INFORMAL.split()
    return listed or (word.islower() and word.endswith(_INFORMAL_ENDINGS))


def _is_genus(word: str, following: str) -> bool:
    if re.fullmatch(r"[A-Z][a-z]?\.?", word) and _is_species(following):  # abbreviated
        return True
    if not (_is_latin(word) and word[0].isupper() and word[1:].islower()):
        return False
    if word.endswith(_RANK_ENDINGS) or _is_informal(word):
        return False
    if _is_informal(following) and following.lower() not in _PARTS.split():
        return False
    higher = word.endswith(_USUAL_ENDINGS) or word in _HIGHER_TAXA.split()
    return _is_species(following) or not higher


def _pieces(name: str, upright: Collection[str]) -> Iterator[tuple[str, bool]]:
    """The words of one name and what lies between them, each with whether it is italic."""
    matches = [match for text in name.split(" ") if (match := _WORD.fullmatch(text))]
    words = [match["word"] for match in matches]
    expecting, quoted = "genus", False
    for place, (match, word) in enumerate(zip(matches, words, strict=True)):
        following = words[place + 1] if place + 1 < len(words) else ""
        italic = False
        if quoted or word.startswith(tuple(_QUOTES)):
            quoted = bool(word) and word[-1] not in _QUOTES
            expecting = expecting and "species"
        elif not word or word.rstrip(".").lower() in _QUALIFIERS.split():
            pass
        elif expecting == "genus":
            italic = _is_genus(word, following) and word not in upright
            expecting = "species" if italic else ""
        elif expecting == "species":
            bracketed = "(" in match["before"]
            subgenus = place == 1 and bracketed and match["after"] == ")"
            repeated = _is_species(following) and (word.endswith(".") or word == words[0])
            if subgenus or (repeated and word[0].isupper()):  # as in "Aus cf. A. bus"
                italic = _is_genus(word, following)
            else:
                italic = _is_species(word) and not bracketed
            expecting = "species" if italic else ""
        yield " " * (place > 0) + match["before"], False
        yield word, italic
        yield match["after"], False


def italic_runs(name: str, upright: Collection[str] = ()) -> list[tuple[str, bool]]:
    """A taxon's name as it is printed, in runs that are italic or not.

    Parameters
    ----------
    name
        An underscore stands for a space.
    upright
        Names that look like genera, but are not.

    Returns
    -------
    Each run's text, and whether it is italic.

    Examples
    --------
    >>> italic_runs("Lingula_cf._anatina"), italic_runs("Dryosauridae")
    ([('Lingula', True), (' cf. ', False), ('anatina', True)], [('Dryosauridae', False)])
    """
    name, upright = as_words(name), set(map(as_words, upright))
    if name in upright:
        return [(name, False)]
    runs: list[tuple[str, bool]] = []
    for part in re.split(r"( ?[+/] ?)", name):  # a terminal may be several taxa
        for text, italic in _pieces(part, upright):
            if italic and len(runs) > 1 and runs[-1] == (" ", False) and runs[-2][1]:
                text = runs.pop()[0] + text
            if runs and runs[-1][1] == italic:
                runs[-1] = (runs[-1][0] + text, italic)
            elif text:
                runs.append((text, italic))
    return runs
