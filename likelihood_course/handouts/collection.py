"""What a folder of handouts holds, which each handout needs for its heading and its links."""

from dataclasses import dataclass, field

from likelihood_course.handouts import credits


@dataclass(frozen=True)
class Collection:
    """The handouts' names in order, their edition, and whether the course is among them."""

    names: list[str] = field(default_factory=list)
    solutions: bool = False
    has_course: bool = False

    @property
    def title(self) -> str:
        """What to call them together."""
        return credits.TITLE if self.has_course else "Handouts"

    @property
    def edition(self) -> str:
        """The warning that each page carries if it may hold solutions."""
        return "Instructor’s edition, with solutions" if self.solutions else ""
