"""Where a face is in its picture."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Box:
    """A rectangle, in pixels of the upright original picture."""

    x_min: int
    y_min: int
    x_max: int
    y_max: int

    @property
    def width(self) -> int:
        return self.x_max - self.x_min

    @property
    def height(self) -> int:
        return self.y_max - self.y_min

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x_min + self.x_max) / 2, (self.y_min + self.y_max) / 2

    def overlaps(self, other: "Box") -> bool:
        across = self.x_min < other.x_max and other.x_min < self.x_max
        return across and self.y_min < other.y_max and other.y_min < self.y_max

    def holds(self, x: float, y: float) -> bool:
        return self.x_min <= x <= self.x_max and self.y_min <= y <= self.y_max
