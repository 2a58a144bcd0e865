"""Tells whether a video file is cut short, by the sizes that its own structure announces.

FFmpeg takes a missing end for the end, which would leave people out of an answer unnoticed.
"""

MAX_ELEMENTS = 500_000  # far more than a clip within the limits has; it bounds the time taken
MATROSKA_PARENTS = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"  # Segment and Cluster
END_OF_JPEG = b"\xff\xd9"


def is_whole(data: bytes, format: str) -> bool:
    """`format` is the first of FFmpeg's names for the container."""
    checks = {"mov": _whole_mp4, "matroska": _whole_matroska, "avi": _whole_avi}
    return checks.get(format, _whole_mjpeg)(data)


def _whole_mp4(data: bytes) -> bool:
    position, kind = 0, b""
    for _ in range(MAX_ELEMENTS):
        if position + 8 > len(data):
            break
        size = int.from_bytes(data[position : position + 4])
        kind = data[position + 4 : position + 8]
        if size == 1:  # the real size follows, in 64 bits
            size = int.from_bytes(data[position + 8 : position + 16])
        if size < 8:  # the box runs to the end of the file
            break
        position += size
    # Some cameras append notes of their own, which are no boxes.
    return position <= len(data) or kind not in (b"mdat", b"moov", b"moof")


def _whole_matroska(data: bytes) -> bool:
    """Walk down to the blocks, since a browser leaves the sizes of their parents unknown."""
    position, end = 0, len(data)
    for _ in range(MAX_ELEMENTS):
        if position >= end:
            break
        size_at = position + _integer_length(data[position])
        if size_at >= end or size_at - position > 4 or not data[size_at]:
            return False
        length = _integer_length(data[size_at])
        unknown = (1 << 7 * length) - 1
        size = int.from_bytes(data[size_at : size_at + length]) & unknown
        kind, position = data[position:size_at], size_at + length
        if size != unknown and position + size > end:
            return False
        if kind not in MATROSKA_PARENTS:
            position += size
        elif kind == MATROSKA_PARENTS[0] and size != unknown:
            end = position + size  # what follows the segment is not video
    return position <= end


def _integer_length(first_byte: int) -> int:
    """Matroska's integers take one byte more than they have leading zero bits."""
    return 9 - first_byte.bit_length()


def _whole_avi(data: bytes) -> bool:
    size = int.from_bytes(data[4:8], "little")
    return size == 0xFFFFFFFF or size + 8 <= len(data)  # one written to a pipe has no size


def _whole_mjpeg(data: bytes) -> bool:
    return END_OF_JPEG in data[-256:]  # a multipart boundary may follow
