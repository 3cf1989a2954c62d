"""Parsing a request. Every word is accounted for, or the whole request is refused."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache

from affordance_ros.find import keywords
from affordance_ros.find.request import NotUnderstood, Query, Relation
from affordance_ros.knowledge.everyday_things import things_called
from affordance_ros.knowledge.plain_text import plain, unaccented
from affordance_ros.knowledge.word_embeddings import COLORS, MATERIALS

MAX_CHARACTERS = 200
MAX_NAME_WORDS = 6
MAX_OBJECTS = 5
TRADE_MARKS = "\N{REGISTERED SIGN}\N{TRADE MARK SIGN}\N{COPYRIGHT SIGN}"
LOOKS = {
    look: "|".join(filter(None, (look, keywords.SAME_LOOK.get(look))))
    for look in (*COLORS, *MATERIALS)
}
# These are things too, when no name follows.
ALSO_NAMES = ("orange", "glass", "paper", "light", "rubber", "cardboard", "wood")


def parse(text: str, names: Collection[str] = ()) -> tuple[Query, ...]:
    """The alternatives that `text` allows. Each of `names` is taken whole, whatever its words."""
    if len(text) > MAX_CHARACTERS:
        raise NotUnderstood(f"the request has {len(text)} characters; use at most {MAX_CHARACTERS}")
    words = plain(text)
    if words in names:
        return (Query(words),)
    try:
        if sign := re.search(keywords.SIGNS, text.lower()):
            raise NotUnderstood(f"{sign[0].strip()!r} is not understood; say it in words")
        for symbol in text:  # emoji and mathematical signs
            if unicodedata.category(symbol) in ("So", "Sm") and symbol not in TRADE_MARKS:
                raise NotUnderstood(f"{symbol!r} is not understood; say it in words")
        if move := re.search(keywords.DESTINATION, words):
            raise NotUnderstood(
                f"{move[1]!r} may say where to put it; say only which object is meant, as in "
                "`the mug that is next to the bowl`"
            )
        if any(letter.isalpha() and not letter.isascii() for letter in unaccented(text)):
            raise NotUnderstood("write it in English")
        options = _Parser(names).alternatives(_unframed(_with_names_joined(words, names)))
        for one, other in re.findall(r"(?=\b(\w+) *[,;] *(\w+))", text.lower()):
            if any(f" {one} {other} " in f" {option.name} " for option in options):
                raise NotUnderstood(f"{one!r} and {other!r} do not make one name")
        return options
    except NotUnderstood as error:
        raise NotUnderstood(f"cannot understand {text!r}: {error}") from None


def _with_names_joined(words: str, names: Collection[str]) -> str:
    """With underscores, so that no word of the grammar is found in them."""
    for name in sorted((own for own in names if own in words), key=len, reverse=True):
        words = f" {words} ".replace(f" {name} ", f" {name.replace(' ', '_')} ").strip()
    return _words(f"(?:{keywords.COMPOUNDS})s?").sub(_joined, f"{words} ").strip()


def _joined(found: re.Match[str]) -> str:
    return "_".join(found[0].split()) + " "


def _unframed(words: str) -> str:
    words += " "
    while opening := _words(keywords.OPENING).match(words):
        words = words[opening.end() :]
    words = re.sub(rf"(?: (?:{keywords.CLOSING}))+$", "", words.strip())
    for pattern, meaning in keywords.REWORDED.items():
        if whole := re.fullmatch(pattern, words):
            words = whole.expand(meaning).strip()
    return words


@cache
def _words(pattern: str) -> re.Pattern[str]:
    """Matches whole words, in a text that ends with a space."""
    return re.compile(rf"(?<![^ ])(?:{pattern}) ")


def _longest(patterns: dict[str, str], text: str) -> tuple[int, str]:
    """How many characters the longest match at the start takes, and its key."""
    found = ((_words(pattern).match(text), key) for key, pattern in patterns.items())
    return max(((own.end(), key) for own, key in found if own), default=(0, ""))


def _refuse(words: str, reasons: dict[str, str]) -> None:
    for reason, pattern in reasons.items():
        if found := _words(pattern).search(f"{words} "):
            raise NotUnderstood(f"{found[0].strip()!r} is not understood there: {reason}")


NO_NEGATION = {"say what is wanted, as in `a cup other than the red one`": keywords.NEGATION}


class _Parser:
    def __init__(self, names: Collection[str]) -> None:
        self._names, self._objects = names, 0

    def alternatives(self, words: str) -> tuple[Query, ...]:
        wanted, *unwanted = _words(keywords.EXCEPT).split(f"{words} ", maxsplit=1)
        if unwanted and not wanted:
            _refuse("not", NO_NEGATION)
        options = [self._phrase(own) for own in _words("or").split(wanted.removeprefix("either "))]
        # In "the red or blue mug" and "a mug or cup on the left", the words may belong to both.
        if len(options) > 1 and not all(_stands_alone(option) for option in options):
            raise NotUnderstood("`or` joins only names, as in `the red mug or the blue mug`")
        if unwanted and options[-1].relations and wanted.endswith((" is ", " are ")):
            raise NotUnderstood("`not` may belong to either object; say what each is")
        excluded = self._exceptions(unwanted[0]) if unwanted else []
        for option in options:
            option.excluded = excluded
        return tuple(options)

    def _exceptions(self, text: str) -> list[Query]:
        """What follows `not` or `other than`. It is refused unless its reach is clear."""
        parts = _words("or|nor|and").split(text)
        others = [self._phrase(part) for part in parts]
        for part, other in zip(parts, others, strict=True):
            if other == Query():
                raise NotUnderstood("say what is to be left out")
            has_article = bool(re.match("(the|an?|that|this|my) ", part))
            is_known = things_called(other.name) or other.name in self._names
            # In "not dangerous", nothing might be recognised and so everything would be given.
            if other.name and not is_known and (other.name.endswith(" object") or not has_article):
                raise NotUnderstood(
                    f"{part.strip()!r} cannot be ruled out; name an object or a colour"
                )
            placed = other.relations or other.orders or other.conditions
            after_and = f" and {part}" in text and (
                not other.name or part.startswith(("is ", "that "))
            )
            if after_and or (placed and (len(parts) > 1 or (other.looks and not has_article))):
                raise NotUnderstood(
                    "it is unclear how far the exception goes; put it last, as in "
                    "`the rightmost mug that is not red`"
                )
        return others

    def _phrase(self, text: str) -> Query:
        self._objects += 1
        if self._objects > MAX_OBJECTS:
            raise NotUnderstood(f"name at most {MAX_OBJECTS} objects")
        wanted, name, says_thing, last_look = Query(), list[str](), False, ""
        name_is_over = False
        while text:
            length, kind, key = max(self._readings(text), key=lambda reading: reading[0])
            if not length:
                length, kind = text.index(" ") + 1, "name"
            said, text = text[: length - 1], text[length:]
            joins_looks = said == "and" and last_look and _longest(LOOKS, text)[0]
            picks_among = said in ("of", "among") and wanted.orders and not name
            ends_name = kind == "look" and said in ALSO_NAMES and name and not name_is_over
            if (kind == "name" and not (joins_looks or picks_among)) or ends_name:
                # In "forget the knife" and "the cup past the knife", the knife must not win.
                if name_is_over:
                    _refuse(" ".join(name), NO_NEGATION)
                    raise NotUnderstood(f"{' '.join(name)!r} and {said!r} do not make one name")
                name.append(said)
            elif kind == "look":
                wanted.looks.append(key)
            elif kind == "condition":
                wanted.conditions.append(key)
            elif kind == "order":
                if name and not name_is_over and said in keywords.PARTS:
                    raise NotUnderstood(f"ask for a whole object, or say `at the {said}`")
                wanted.orders.append(key)
            elif kind == "rank":
                wanted.rank = list(keywords.RANKS).index(key)
            elif kind == "purpose" and not wanted.purpose:
                if present := re.match(keywords.PRESENT_RELATION, text):
                    raise NotUnderstood(
                        f"{present[1]!r} is not understood; use a place, such as `under`"
                    )
                purpose, text = _clause(text)
                wanted.purpose = _as_action(purpose, name) if said.endswith("for") else purpose
            elif kind == "detail" and not wanted.detail:
                detail, text = _clause(text, ends_at_place=True)
                _refuse(re.sub(r"\b(and|on it|in it)\b", "", detail), keywords.REFUSED)
                wanted.detail = f"{said} {detail}"
            elif kind == "relation":
                wanted.relations, text = self._relations(key, text), ""
            elif kind in ("purpose", "detail"):
                raise NotUnderstood(f"give one {kind} at most")
            name_is_over |= bool(name) and name[-1] != "of" and kind not in ("name", "look")
            says_thing |= kind == "anything"
            is_noun = kind == "look" and said in ALSO_NAMES and not name and not says_thing
            if is_noun and not _noun_follows(text):
                name.append(said)
                wanted.looks.pop()
            last_look = key if kind == "look" else ""
        return _finished(wanted, " ".join(name), says_thing)

    def _readings(self, text: str) -> Iterator[tuple[int, str, str]]:
        """The longest is taken, and of two as long, the first."""
        for kind, patterns in (
            ("filler", {"": keywords.FILLER}),
            ("anything", {"": keywords.ANYTHING}),
            ("look", LOOKS),
            ("condition", keywords.CONDITIONS),
            ("rank", keywords.RANKS),
            ("relation", keywords.RELATIONS),
            ("order", keywords.ORDERS),
            ("purpose", {"": keywords.PURPOSE}),
            ("detail", {"": keywords.DETAIL}),
        ):
            length, key = _longest(patterns, text)
            if kind == "filler" and length and _longest({"": keywords.PURPOSE}, text)[0]:
                continue
            yield length, kind, key

    def _relations(self, kind: str, text: str) -> list[Relation]:
        """This one, and those that `and` joins to it."""
        for joint in _words("and(?: (?:that |which )?is)?").finditer(text):
            length, next_kind = _longest(keywords.RELATIONS, text[joint.end() :])
            if length:
                first = self._relations(kind, text[: joint.start()])
                return first + self._relations(next_kind, text[joint.end() + length :])
        parts = [text]
        if kind == "between":
            parts = _words("and").split(re.sub(r"^(the )?two ", "", text), maxsplit=1)
        return [Relation(kind, [self._phrase(part) for part in parts])]


def _as_action(words: str, name: list[str]) -> str:
    """Of what follows `for`."""
    if words.split()[0].endswith("ing"):
        return words
    if name and re.fullmatch(keywords.VESSELS, name[-1]):
        return f"put {words} in"
    raise NotUnderstood(f"say what it is to do with {words!r}, as in `for cutting bread`")


def _noun_follows(text: str) -> bool:
    ends = {"": f"that|which|of|{keywords.PURPOSE}|{keywords.DETAIL}"}
    clauses = (keywords.RELATIONS, keywords.CONDITIONS, keywords.ORDERS, ends)
    return bool(text) and not any(_longest(patterns, text)[0] for patterns in clauses)


def _clause(text: str, ends_at_place: bool = False) -> tuple[str, str]:
    """The words up to the next part of the request, and the rest.

    `in` and `on` may belong to a purpose, as in "to put soup in", unless `ends_at_place`.
    """
    starts = {key: own for key, own in keywords.RELATIONS.items() if key not in ("in", "on")}
    starts |= {key: f"(?:that |which )?(?:{own})" for key, own in keywords.CONDITIONS.items()}
    starts[""] = "(?:that|which) (?:is|are|has)|made (?:of|from|out of)"
    end = len(text)
    for space in re.finditer(" ", text):
        before, rest = text[: space.end()], text[space.end() :]
        is_order = re.match("(on|in|at|to|from) ", rest) and _longest(keywords.ORDERS, rest)[0]
        is_place = ends_at_place and re.match("(on|in) (?!it )", rest)
        # Such as the last words of "to drink from, red" and "to drink from with a handle".
        is_afterthought = re.search(" (with|from|in|on|into|of) $", before) and (
            _longest(LOOKS | keywords.ORDERS, rest)[0] == len(rest) or re.match("with .", rest)
        )
        if is_order or is_place or is_afterthought or _longest(starts, rest)[0]:
            end = space.end()
            break
    words = text[:end].strip()
    if not words:
        raise NotUnderstood("it ends too soon")
    _refuse(words, NO_NEGATION | {"ask for one thing at a time": "then|but|if|unless"})
    return words.replace("_", " "), text[end:]


def _finished(wanted: Query, name: str, says_thing: bool) -> Query:
    _refuse(name, NO_NEGATION | keywords.REFUSED)
    if name.count(" ") >= MAX_NAME_WORDS:
        raise NotUnderstood(f"{name!r} is too long for a name; use at most {MAX_NAME_WORDS} words")
    if name.startswith("of ") or name.endswith(" of") or name == "of":
        raise NotUnderstood("'of' is not understood there; say of what")
    if wanted == Query() and not (name or says_thing):
        raise NotUnderstood("name an object, a colour, a purpose or a place")
    extremes = [relation.kind for relation in wanted.relations if relation.is_extreme]
    if wanted.rank and len(wanted.orders) != 1 and extremes != ["nearest"]:
        raise NotUnderstood("say where to count from, as in `the second cup from the left`")
    if len(extremes) > 1 or (extremes and len(wanted.orders) > 1):
        raise NotUnderstood("it asks for too many extremes at once; leave one out")
    if wanted.purpose and name in ("tool", "utensil", "device", "container", "vessel"):
        name = ""
    # In "something fluffy" and "the Pepsi one", the word describes an object.
    wanted.name = name.replace("_", " ") + " object" * bool(name and says_thing)
    return wanted


def _stands_alone(option: Query) -> bool:
    placed = option.relations or option.orders or option.conditions or option.detail
    return bool(option.name or option.purpose) and not placed
