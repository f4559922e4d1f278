"""A study and its dashboard under a sub-path, behind a proxy that serves nothing outside it."""

import http.client
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from tests.support.browser import Player, add_quick_study, quick_source
from tests.support.dashboard import log_in
from tests.support.server import Server

PREFIX = "/lab/study"


class Forward(BaseHTTPRequestHandler):
    def forward(self):
        self.server.paths.append(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.upstream)) as upstream:
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            upstream.request(self.command, self.path.removeprefix(PREFIX), body, headers)
            answer = upstream.getresponse()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name not in ("Connection", "Transfer-Encoding"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.read())

    do_GET = do_POST = forward


@contextmanager
def proxy():
    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        server.paths = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def test_a_study_is_played_and_watched_under_a_sub_path(tmp_path, new_page):
    options = ("--no-fit-worker", "--web-workers", "1")
    with proxy() as front:
        url = f"http://127.0.0.1:{front.server_port}{PREFIX}"
        with Server(tmp_path, quick_source(), *options, env={"CATLAB_PUBLIC_URL": url}) as server:
            front.upstream, site = server.port, SimpleNamespace(url=url, lab=server.lab)
            player = Player(new_page(), server.lab)
            player.begin(add_quick_study(site)).answer(1, 2, 3, 4)
            player.finish()
            assert player.run.state == "complete"
            page = new_page()
            log_in(page, site)
            study = f"studies/{player.cell.study.name}"
            for path in (study, f"{study}/runs", f"{study}/runs/{player.run.participant}"):
                page.locator(f'a[href="{PREFIX}/admin/{path}"]').first.click()
                page.wait_for_url(f"{url}/admin/{path}")
    outside = {path for path in front.paths if not path.startswith(f"{PREFIX}/")}
    assert outside <= {"/favicon.ico"}
