"""Says which of a page's links are suspect, and which have gone too far already.

Links from a page that brought something new are followed, unless their whole pattern has proved
worthless. A site has only so many such pages, so its crawl ends.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from crawlyard.urls.dates import Date, this_month
from crawlyard.urls.shapes import LONGEST_GAP, Shape, shape_of
from crawlyard.urls.suspicion import Suspicion
from crawlyard.worker.traps.worth import Progress, Step, Weight

EMPTY_MONTHS_AHEAD = 18
MONTHS_AHEAD = 120
"""An event that recurs would fill a calendar for ever. Only new words lead further."""
_EMPTY_PAGES = {"paging": 36, "duplicates": 50, "views": 4}
_EMPTY_FILTERED_PAGES = 3
_EMPTY_DAYS, _COPIES, _COPIES_IN_A_ROW = 100, 300, 5


@dataclass
class Source:
    """A captured page, as far as it bears on its links."""

    shape: Shape
    suspicion: Suspicion
    progress: Progress
    weight: Weight
    links: list[str]

    def suspect(self, link: Shape) -> Suspicion | None:
        """What is to be said against a link of this shape, if anything."""
        own, is_view = self.shape, self.suspicion.trap == "views"
        is_same_list = link.sequence == own.sequence
        if self._counts_things(link):
            return None
        if not link.is_tool:
            if link.date and (link.filters < 2 or (is_same_list and self.weight <= 0)):
                return self._in_calendar(link.date)
            if link.page is not None and is_same_list:
                return self._in_list()
            if link.date and link.date != own.date and not is_view:
                return self._in_calendar(link.date)
        # Another path with the same filters may be the same list again, as a feed or an export.
        is_export = bool(own.filters or own.page is not None) and not link.has_id
        is_refinement = link.is_filtered and (is_view or is_export or link.address == own.address)
        if link.is_tool or link.in_namespace or link.is_revision or is_refinement:
            return self._in_views()
        return None

    def suspect_facet(self, name: str) -> Suspicion:
        """What is to be said against a link that adds a filter to the path."""
        return replace(self._in_views(), facet=name)

    def goes_too_far(self, link: Shape, suspicion: Suspicion) -> bool:
        if suspicion.trap == "calendar":
            assert link.date is not None
            return self._is_out_of_time(link.date, suspicion) or self._leaps(link, suspicion)
        # A marked tool has no weight if it shows new pictures, which are often only its icons.
        is_tool = self.suspicion.trap == "views" and self.shape.is_tool and not self.weight
        if (is_tool or self.weight >= Weight.UNLISTED) and (link.is_tool or link.is_filtered):
            return True  # The tools of a tool.
        most = _EMPTY_PAGES[suspicion.trap or "views"]
        if suspicion.trap == "paging" and (link.is_filtered or link.in_namespace):
            most = _EMPTY_FILTERED_PAGES
        return suspicion.streak >= most * Step.NOTHING

    def _streak(self, trap: str, step: Step) -> int:
        return step and step + (self.suspicion.streak if self.suspicion.trap == trap else 0)

    def _counts_things(self, link: Shape) -> bool:
        """Whether only the "year" ever changes, as from `/thread/2000/1` to `/thread/2001/1`."""
        own = self.shape
        if not own.date or own.date.unit != "month" or own.counts_time or own.is_tool:
            return False
        months = {it % 12 for it in self._months.get(own.pattern, ())}
        return link.pattern == own.pattern and months == {own.date.month % 12}

    def _in_views(self) -> Suspicion:
        step = Step.NOTHING if self.weight > 0 else Step.NEW
        return Suspicion("views", self._streak("views", step))

    def _in_list(self) -> Suspicion:
        """Hands down how the list's second page read, since the first often has more to say."""
        before, number = self.suspicion, self.shape.page or 0
        streak = self._streak("paging", self.progress.step)
        if before.trap == "paging" and not 0 <= number <= 2:
            return Suspicion("paging", streak, before.last_content, template=before.template)
        return Suspicion("paging", streak, number, template=self.progress.template)

    def _in_calendar(self, date: Date) -> Suspicion:
        own = self.shape.date
        if own is None or self.progress.step is Step.NEW:
            return Suspicion("calendar", 0, date.month)
        last = self.suspicion.last_content if self.suspicion.trap == "calendar" else own.month
        return Suspicion("calendar", self._streak("calendar", self.progress.step), last)

    def _leaps(self, link: Shape, suspicion: Suspicion) -> bool:
        """Whether an empty month links past its neighbour, by way of which the same is reached.

        Months must be met in their order, for the length of a gap to be known.
        """
        own, date = self.shape.date, link.date
        if not (suspicion.streak and own and date and own.unit == date.unit == "month"):
            return False
        low, high = sorted((own.month, date.month))
        return any(low < month < high for month in self._months.get(link.pattern, ()))

    @cached_property
    def _months(self) -> dict[str, list[int]]:
        """Those that the page links to, by pattern."""
        months = defaultdict(list)
        for shape in map(shape_of, self.links):
            if shape.date and shape.date.unit == "month":
                months[shape.pattern].append(shape.date.month)
        return months

    def _is_out_of_time(self, date: Date, suspicion: Suspicion) -> bool:
        now, last, own = this_month(), suspicion.last_content, self.shape.date
        if own and date.month > max(own.month, now + MONTHS_AHEAD):
            return not self.progress.is_original
        scale = 3 if date.unit == "year" else 1
        is_far_ahead = date.month >= max(now, last) + EMPTY_MONTHS_AHEAD * scale
        return is_far_ahead or abs(date.month - last) > LONGEST_GAP * scale


def patience_with(suspicion: Suspicion, shape: Shape) -> int | None:
    """How much evidence ends the pattern of a suspect. None if only its own way there counts."""
    if suspicion.trap in ("views", "session"):
        return Weight.ENOUGH
    if suspicion.streak and shape.date and shape.date.unit == "day":
        return _EMPTY_DAYS
    if suspicion.trap == "duplicates" and suspicion.streak >= _COPIES_IN_A_ROW * Step.NOTHING:
        return _COPIES
    return None
