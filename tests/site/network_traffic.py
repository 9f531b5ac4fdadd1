"""Check that a page sends nothing: its requests only download files of the site."""

from contextlib import contextmanager


@contextmanager
def assert_nothing_is_sent(page, site):
    """Fail unless each request of the block is a plain GET of a site's file, or stays local."""
    requests, sockets = [], []
    page.context.on("request", record := lambda request: requests.append(request))
    page.on("websocket", lambda socket: sockets.append(socket.url))
    yield
    page.context.remove_listener("request", record)
    # The kernel reaches its files through the service worker, which answers these itself.
    local_prefixes = ("blob:", "data:", f"{site.url}api/")
    remote = [request for request in requests if not request.url.startswith(local_prefixes)]
    assert any("/detector/" in request.url for request in remote), "the kernel is not observed"
    served_names = {path.name for path in site.served_paths}
    for request in remote:
        if request.url == f"{site.origin}/api/service-worker-heartbeat":  # From JupyterLite.
            assert request.post_data_buffer is None
            continue
        directory, _, name = request.url.rpartition("/")
        assert (request.method, request.post_data_buffer) == ("GET", None), request.url
        assert f"{directory}/".startswith(site.url) and name in served_names, request.url
    for request in requests:
        if request.url.startswith(local_prefixes[-1]) and (response := request.response()):
            assert response.from_service_worker, request.url
    assert sockets == []
