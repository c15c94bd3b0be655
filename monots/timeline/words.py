"""The words by which columns, months and total rows are known, in the main European languages."""

import re
import unicodedata
from functools import lru_cache


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


MISSING = _set(
    "na n/a n.a. n.a nan null none nat <na> missing #n/a #na #nv \\n nd n.d. k.a. "
    ". .. ... … - -- --- – — ? : * ** *** **** ***** x"
)
SHEET_ERRORS = _set("#div/0! #value! #ref! #name? #num! #null! #spill! #calc! #wert! #bezug! #valeur!")

DATE_NAMES = _set("ds date time timestamp datetime day datum dato fecha data jour tag zeit tid dt ts")
COUNTER_NAMES = _set("ds t step period periode")
PART_NAMES = {
    "year": _set("year years yr yyyy jahr annee ano anno jaar ar aar epiyear isoyear mmwryear"),
    "quarter": _set("quarter qtr quartal trimestre kvartal kwartaal"),
    "month": _set("month mon mnth mo monat mois mes mese maand maned"),
    "week": _set("week wk woche kw kalenderwoche semaine semana uge vecka epiweek isoweek mmwrweek"),
    "day": _set("day dy dd dom dayofmonth dateofmonth tag jour dia giorno dag"),
    "hour": _set("hour hr hh stunde heure hora ora uur"),
    "minute": _set("minute minuto"),
}
CALENDAR_NAMES = _set("weekday dow dayofweek yearweek yearmonth").union(*PART_NAMES.values())
CLOCK_NAMES = _set("time zeit uhrzeit tid tijd klo aika kl") | PART_NAMES["hour"]
LATITUDE_NAMES = _set("lat latitude")
LONGITUDE_NAMES = _set("lon long lng longitude")
ID_NAMES = _set(
    "id series name region state country county district province city location area site station store "
    "shop branch item product sku group category code fips zip hospital sensor"
)
VERSION_NAMES = _set("asof version vintage revision issue release")
ROW_ID_NAMES = _set("id no nr number order invoice ticket")
COUNT_NAMES = _set("y n count counts cases value total size number anzahl")

_TOTALS = _set(
    "total totals subtotal sum average mean totale totaal totalt totaux totales summe gesamt insgesamt "
    "gesamtergebnis somme suma summa ialt razem итого всего 合計 合计"
)
_MONTHS = [
    "january januar janvier enero gennaio janeiro januari janner",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz maerz mrz mars marzo marco maart mrt marts",
    "april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
]


def plain(text: str) -> str:
    """The text without letter case, accents or padding."""
    letters = unicodedata.normalize("NFKD", text.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=2**16)
def words_of(name: str) -> tuple[str, ...]:
    """The words of a column name: ``"ReportDate"`` and ``"report_date"`` give the same two."""
    return tuple(re.findall(r"[^\W\d_]+|\d+", plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def is_named(name: str, names: frozenset[str]) -> bool:
    """Whether the whole name is one of ``names``."""
    return "".join(words_of(name)) in names


def mentions(name: str, names: frozenset[str]) -> bool:
    """Whether any word of the name is one of ``names``."""
    return is_named(name, names) or not names.isdisjoint(words_of(name))


def names_time(name: str) -> bool:
    """Whether a column of this name is likely to hold times, or a part of them."""
    return any(mentions(name, names) for names in (DATE_NAMES, COUNTER_NAMES, *PART_NAMES.values()))


def says_total(text: str) -> bool:
    return mentions(text, _TOTALS)


@lru_cache(maxsize=1024)
def month_of(word: str) -> int | None:
    """The month that a name or its first three or more letters stand for."""
    start = plain(word).rstrip(".")
    found = [n for n, names in enumerate(_MONTHS, 1) if f" {start}" in f" {names}"]
    return found[0] if len(start) >= 3 and " " not in start and len(found) == 1 else None
