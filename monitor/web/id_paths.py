"""The path parameter `{name:id}`, for ids that applications chose. Starlette's `path` stops at a line break."""

from starlette.convertors import PathConvertor, register_url_convertor


class IdConvertor(PathConvertor):
    """Matches any text, with slashes and line breaks."""

    regex = r"[\s\S]*"


register_url_convertor("id", IdConvertor())
TURN_ID, SESSION_ID = "{turn_id:id}", "{session_id:id}"
