"""Every `code` that an error of the native API can have, and its HTTP status."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypeAliasType

_CODES = {
    400: "bad_json bad_multipart",
    401: "missing_key wrong_key link_expired",
    403: "forbidden",
    404: "not_found gallery_not_found person_not_found face_not_found key_not_found",
    405: "method_not_allowed",
    408: "upload_incomplete",
    409: "label_exists label_case face_exists no_faces person_full gallery_not_empty "
    "default_gallery",
    413: "too_large too_many_files image_too_large too_many_faces metadata_too_large "
    "archive_too_large video_too_large",
    422: "invalid_request bad_image bad_video bad_label bad_metadata bad_gallery_name bad_archive "
    "unsupported_rate no_face multiple_faces no_such_face low_quality no_usable_image "
    "spoof too_close no_colour cropped liveness_unavailable",
    500: "damaged_record newer_format internal_error",
    503: "busy storage_unavailable",
    507: "disk_failure",
}
STATUSES = {code: status for status, codes in _CODES.items() for code in codes.split()}

# An enrolment whose photos are all rejected with these codes is answered with 413.
LIMIT_CODES = {"image_too_large", "too_many_faces", "person_full"}

_SCHEMA = Field(
    description="What went wrong, for a program to read. A later release may add codes.",
    json_schema_extra={"enum": [*STATUSES]},
)
ErrorCode = TypeAliasType("ErrorCode", Annotated[str, _SCHEMA])
