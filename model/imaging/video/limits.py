"""The limits on a clip's length and resolution, whether it comes as a video or as images."""

from dataclasses import dataclass

from model.errors import VideoTooLarge


@dataclass(frozen=True)
class VideoLimits:
    seconds: int = 300
    megapixels: int = 9
    decoding_bytes: int | None = None

    @property
    def pixels(self) -> int:
        return self.megapixels * 1_000_000

    def check_length(self, seconds: float) -> None:
        if seconds > self.seconds:
            raise VideoTooLarge(
                f"The clip lasts over the limit of {self.seconds} seconds. Send it in parts."
            )

    def check_size(self, width: int, height: int) -> None:
        if width * height > self.pixels:
            raise VideoTooLarge(
                f"The video has {width}×{height} pixels and the limit is "
                f"{self.megapixels} megapixels. Send a smaller copy."
            )
