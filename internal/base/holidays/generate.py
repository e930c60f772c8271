"""Writes the table of public holidays from vacanza/holidays. `make holidays` runs it.

The archive has index.json, and for each country a file of tab-separated rows: a date, its kind, its name, and the codes
of the calendars that have it. observances.txt has a country and a name for each day that nobody there takes off.

A working day that is slept through is far worse than a holiday that is missed. So only a country's public holidays are
taken, which leaves out half days and the days of banks, schools and single faiths. The tables below are the exceptions.
"""

import collections
import datetime
import inspect
import json
import pathlib
import re
import sys
import tomllib
import warnings
import zipfile

import holidays
from holidays import groups
from holidays.registry import COUNTRIES

# The first year stays, so that a renewal does not take away the dates that the tests use.
YEARS = range(2025, datetime.date.today().year + 12)

# The kinds of row. table.go has the same words.
OFF, ESTIMATED, PARTLY_WORKED, WORKING = "off", "estimated", "partly-worked", "working"

CATEGORIES = {
    "CA": ("public", "government"),  # The federal holidays. "public" has only the five that all provinces share.
    "HK": ("public", "optional"),  # Offices close on the general holidays, which the library calls optional.
    "SE": ("public", "de_facto"),  # The law on leave treats the eves of Midsummer, Christmas and New Year as Sundays.
}

# Public holidays on which many offices work. A country's entry holds for its regions too.
WORKED = {
    # Each employer decides.
    "AR": {"Bridge Public Holiday", "Maundy Thursday"},
    "NL": {"Good Friday"},
    # Government offices close, and most companies do not.
    "IN": {
        "Buddha Purnima", "Guru Nanak Jayanti", "Janmashtami", "Maha Shivaratri", "Mahavir Jayanti",
        "Milad-un-Nabi", "Muharram",
    },
    "TH": {"Bridge Public Holiday", "Buddhist Lent Day"},
    # Only a part of the region has the day off.
    "AU-QLD": {"The Royal Queensland Show"},
    "CH-AG": {"All Saints' Day", "Assumption Day", "Corpus Christi", "Immaculate Conception", "Labor Day"},
    "CH-NE": {"Corpus Christi"},
    "CH-ZH": {"Knabenschiessen"},
}

CORRECTIONS = tomllib.loads(pathlib.Path(__file__).with_name("corrections.toml").read_text(encoding="utf-8"))

# The lunar calendars whose days a government announces each year, and whose estimates the library does not always mark.
# The Chinese, Hebrew and Thai calendars are not among them, because they can be calculated exactly.
ANNOUNCED_CALENDARS = [
    (groups.BalineseSakaCalendarHolidays, "_add_balinese_saka_calendar_holiday"),
    (groups.BurmeseCalendarHolidays, "_add_burmese_calendar_holiday"),
    (groups.HinduCalendarHolidays, "_add_hindu_calendar_holiday"),
    (groups.HinduCalendarHolidays, "_add_hindu_calendar_holiday_set"),
    (groups.MongolianCalendarHolidays, "_add_mongolian_calendar_holiday"),
    (groups.TibetanCalendarHolidays, "_add_tibetan_calendar_holiday"),
]

# The library's categories of days that are marked, and worked.
OBSERVANCE_CATEGORIES = {"unofficial", "workday"}

US_TERRITORIES = {"AS", "GU", "MP", "PR", "UM", "VI"}

# The names of the calendars that are not simply the country's.
TITLES = {
    "CA": "Canada (federal)",
    "ECB": "European Central Bank",
    "GB": "United Kingdom (England and Wales)",
    "US": "United States (federal)",
}

# A country's name is that of its module in the library, with capitals.
SPELLINGS = {"and": "and", "of": "of", "the": "the", "da": "da", "dr": "DR", "mcdonald": "McDonald"}

# The library also has a few cities, which have no ISO 3166-2 code.
REGION_CODE = re.compile(r"[A-Z0-9]{1,3}")
ESTIMATED_MARK = re.compile(r" \(estimated\)|, estimated(?=\))")


def load(code):
    """Returns the library's calendar for one of our codes, with English names."""
    if code == "ECB":
        return holidays.financial_holidays(code, years=YEARS, language="en_US")
    country, _, region = code.partition("-")
    if code == "GB":
        region = "ENG"
    entity = type(holidays.country_holidays(country))
    is_in_english = (entity.default_language or "").startswith("en")
    # A few countries mark their estimates only when asked to.
    can_mark = "islamic_show_estimated" in inspect.signature(entity).parameters
    return entity(
        subdiv=region or None,
        years=YEARS,
        expand=False,
        categories=CATEGORIES.get(code),
        language=entity.default_language if is_in_english else "en_US",
        **({"islamic_show_estimated": True} if can_mark else {}),
    )


def mark_unannounced_days():
    """Has the library name each day of the ANNOUNCED_CALENDARS as an estimate, in the years that are yet to be announced."""

    def marking(add):
        def add_marked(calendar, name, *args, **kwargs):
            is_announced = calendar._year <= CORRECTIONS["announced-until"]
            return add(calendar, name if is_announced else f"{calendar.tr(name)} (estimated)", *args, **kwargs)

        return add_marked

    for group, method in ANNOUNCED_CALENDARS:
        setattr(group, method, marking(getattr(group, method)))


def rows_of(code, calendar, federal):
    """Yields the date, the kind and the name of each row."""
    country, _, region = code.partition("-")
    is_us_state = country == "US" and region != "" and region not in US_TERRITORIES
    worked = WORKED.get(country, set()) | WORKED.get(code, set())
    working_weekends = {date for date in calendar.weekend_workdays if date.year in YEARS}
    decreed_years = {date.year for date in working_weekends}

    def kind_of(date, name):
        # A state's own holidays close its government, and hardly any company.
        is_state_only = is_us_state and date not in federal
        if is_state_only or name.split(" (")[0] in worked:
            return PARTLY_WORKED
        # China decrees each autumn which weekdays make up for the next year's holidays on a weekend.
        awaits_decree = country == "CN" and "(observed)" in name and date.year not in decreed_years
        return ESTIMATED if awaits_decree or ESTIMATED_MARK.search(name) else OFF

    for date in working_weekends:
        yield date, WORKING, ""
    for date in calendar.keys() - working_weekends:
        has_federal_name = is_us_state and date in federal
        for name in (federal if has_federal_name else calendar).get_list(date):
            if name != "Sunday":  # Swedish law makes every Sunday a holiday.
                yield date, kind_of(date, name), ESTIMATED_MARK.sub("", name)


def corrected(code, rows):
    """Returns a calendar's rows with the corrections for it, and for its country."""

    def corrections(table):
        return [c for c in CORRECTIONS[table] if {code, code.partition("-")[0]} & set(c["in"].split())]

    rows = set(rows)
    for c in corrections("ended"):
        rows = {(date, kind, name) for date, kind, name in rows if date < c["from"] or name.split(" (")[0] != c["name"]}
    for c in corrections("worked"):
        rows = {(date, kind, name) for date, kind, name in rows if date not in c["on"]}
    for c in corrections("off"):
        rows = {(date, kind, name) for date, kind, name in rows if date not in c["on"] or kind == OFF}
        rows |= {(date, OFF, c["name"]) for date in c["on"]}
    return rows


def observances():
    """Returns the country and the name, in English and in its language, of each day that is no kind of holiday anywhere.

    A company may keep a holiday that has been abolished, so the recent ones are left out too.
    """
    worked, others = set(), set()
    for _, country, *_ in COUNTRIES.values():
        entity = type(holidays.country_holidays(country))
        for category in entity.supported_categories:
            names = worked if category in OBSERVANCE_CATEGORIES else others
            for region in (None, *entity.subdivisions):
                for language in {entity.default_language, "en_US"}:
                    calendar = entity(subdiv=region, years=(2019, 2021, YEARS[1]), categories=category, language=language)
                    names |= {(country, name.split(" (")[0]) for date in calendar for name in calendar.get_list(date)}
    taken_off = {name for _, name in others}
    return sorted(f"{country}\t{name}" for country, name in worked if name not in taken_off)


def titles():
    """Returns the name of each calendar by its code."""
    found = {}
    for module, (_, country, *_) in COUNTRIES.items():
        calendar = holidays.country_holidays(country)
        name = " ".join(SPELLINGS.get(word, word.capitalize()) for word in module.split("_"))
        found[country] = name
        for region in filter(REGION_CODE.fullmatch, calendar.subdivisions):
            aliases = [alias for alias, meant in calendar.subdivisions_aliases.items() if meant == region]
            names = [alias for alias in aliases if not alias.isupper()]
            found[f"{country}-{region}"] = f"{name}: {names[0] if names else region}"
    return dict(sorted((found | TITLES).items()))


def check_names_in_worked(countries):
    """Stops if the library has renamed a day, which would silently make it a day off."""
    for code, names in WORKED.items():
        known = {name.split(" (")[0] for _, _, name in countries[code.partition("-")[0]]}
        if names - known:
            sys.exit(f"{code} no longer has {sorted(names - known)}: correct WORKED")


def main(path):
    if holidays.__version__ != CORRECTIONS["corrects"]:
        sys.exit(f"corrections.toml is for {CORRECTIONS['corrects']}: remove what {holidays.__version__} has got right")
    warnings.simplefilter("ignore")  # India warns of each year for which it has no lunar dates.
    mark_unannounced_days()
    federal = load("US")
    index = []
    countries = collections.defaultdict(lambda: collections.defaultdict(list))
    for code, title in titles().items():
        calendar = load(code)
        index.append({"code": code, "name": title, "lastYear": min(YEARS[-1], calendar.end_year)})
        rows = countries[code.partition("-")[0]]
        for row in corrected(code, rows_of(code, calendar, federal)):
            rows[row].append(code)
    check_names_in_worked(countries)

    source = f"vacanza/holidays {holidays.__version__}"
    about = {"source": source, "firstYear": YEARS[0], "lastYear": YEARS[-1], "calendars": index}
    files = {"index.json": json.dumps(about, ensure_ascii=False), "observances.txt": "\n".join(observances())}
    for country, rows in countries.items():
        lines = (f"{date}\t{kind}\t{name}\t{' '.join(codes)}\n" for (date, kind, name), codes in sorted(rows.items()))
        files[f"{country}.tsv"] = "".join(lines)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            # A ZipInfo has a fixed time, so the same data gives the same archive.
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED, 9)


if __name__ == "__main__":
    main(sys.argv[1])
