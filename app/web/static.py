"""The player's own files, from memory: every arrival asks for dozens of them at once."""

import time
from collections.abc import Iterable
from functools import lru_cache
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug import Response

REMEMBER_S = 5  # so that an edited file shows without a restart
MOST_FILES = 200


def remembering_player_files(app: WSGIApplication) -> WSGIApplication:
    """Repeats the application's recent answers, headers and all."""

    @lru_cache(MOST_FILES)
    def answers(_path: str, _scheme: str, _period: float) -> list[Response]:
        return []

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ.get("PATH_INFO", "")
        if environ["REQUEST_METHOD"] != "GET" or not path.startswith("/static/player/"):
            return app(environ, start_response)
        known = answers(path, environ["wsgi.url_scheme"], time.monotonic() // REMEMBER_S)
        if not known:
            answer = Response.from_app(app, environ, buffered=True)
            if answer.status_code != 200:
                return answer(environ, start_response)
            known.append(answer)
        start_response(known[0].status, known[0].headers.to_wsgi_list())
        return known[0].iter_encoded()

    return serve
