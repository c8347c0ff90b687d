"""German sounds, by spelling rules. They know neither stress nor the joints of a compound."""

import re

from arobert_tf.phonetics.phones import PhonePhonetics
from arobert_tf.phonetics.sounds import Sound

_VOWEL = "[aeiouäöüy]"
# A vowel is long before h, or before at most one consonant.
_LONG = rf"(?:h(?!{_VOWEL})|(?=[^aeiouäöüyx]?(?:{_VOWEL}|$)))"
_CODA = r"(?=s?t?$)"
# At each place the first rule that matches is taken.
_RULES = {
    **{"tsch": "CH", "sch": "SH", "chs|x": "K S", "ch": "X", "ck|c": "K", "qu": "K V", "ph|ff?|v": "F"},
    **{"ti(?=on)": "TS Y", "t?z|ts": "TS", "dt|th|tt?": "T", "^s(?=[pt])": "SH", "ss|ß": "S"},
    **{f"(?<![bdfgkpt])s(?={_VOWEL})": "Z", "s": "S", "ng": "NG", "n(?=k)": "NG", "ig$": "IH X"},
    **{f"b{_CODA}": "P", f"d{_CODA}": "T", f"g{_CODA}": "K", "w": "V", "j": "Y"},
    **{f"{letter}{letter}?": letter.upper() for letter in "bdgklmnpr"},
    **{f"(?<={_VOWEL})h": "", "h": "HH", "[ae][iy]": "AY", "au": "AW", "[eä]u": "OY"},
    **{"(?<=...)er$": "ER", "(?<=...)e(?=[lmnst]?$)": "AH", "ieh?": "IY", "aa": "AA", "ee": "EY", "oo": "OW"},
    **{f"a{_LONG}": "AA", f"[eä]{_LONG}": "EY", f"i{_LONG}": "IY", f"o{_LONG}": "OW", f"u{_LONG}": "UW"},
    **{f"ö{_LONG}": "OEW", f"[üy]{_LONG}": "UEW"},
    **{"a": "AE", "[eä]": "EH", "i": "IH", "o": "AO", "u": "UH", "ö": "OE", "[üy]": "UE"},
}
_ANY_RULE = re.compile("|".join(f"({pattern})" for pattern in _RULES))
_PHONES = dict(enumerate(map(str.split, _RULES.values()), 1))


class German(PhonePhonetics):
    """A sound is the phones of a lower-case word of up to 40 letters."""

    def pronounce(self, word: str) -> Sound | None:
        if not (re.fullmatch("[a-zäöüß]{1,40}", word) and re.search(_VOWEL, word)):
            return None
        return tuple(phone for rule in _ANY_RULE.finditer(word) for phone in _PHONES[rule.lastindex or 0])
