"""One spelling for requests and for the names that they are compared with."""

import re
import unicodedata

CONTRACTIONS = {
    r"\bcan't": "cannot",
    r"n't\b": " not",
    r"'m\b": " am",
    r"'re\b": " are",
    r"'d\b": " would",
    r"'ll\b": " will",
    r"\b(that|what|where|which|she|he|it|nobody|there)'s\b": r"\1 is",
    r"&": " and ",
    r"/": " or ",
    r"'": "",
}


def plain(text: str) -> str:
    """Lower-case words with single spaces."""
    text = (
        unaccented(text.replace("\N{TRADE MARK SIGN}", ""))
        .lower()
        .replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    )
    for pattern, full in CONTRACTIONS.items():
        text = re.sub(pattern, full, text)
    return " ".join(re.findall(r"[^\W_]+", text))


def unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
