"""The ServerApp. The run's configuration names the server's file, as `config="server.toml"`."""

import time
from pathlib import Path

from flwr.app import Context, Message
from flwr.serverapp import Grid, ServerApp

from jostle import _engine
from jostle.flags import decoded
from jostle.flower import records
from jostle.flower.settings import ServerSettings
from jostle.flower.state import ServerState
from jostle.scratch import Scratch

app = ServerApp()

_POLL_SECONDS = 0.2


def _reply_of(message: Message) -> tuple[bytes, str]:
    if message.has_error():
        return b"", f"It failed or went offline. {message.error.reason or ''}".strip()
    try:
        return records.payload_of(message.content), records.text_of(message.content, "failure")
    except (KeyError, IndexError, ValueError):
        return b"", "Its answer is not one of Jostle's."


class _Sites:
    def __init__(self, grid: Grid, nodes: dict[str, int], timeout: int) -> None:
        self._grid = grid
        self._nodes = nodes
        self._timeout = timeout

    def offline(self) -> list[str]:
        online = set(self._grid.get_node_ids())
        return [site for site, node in self._nodes.items() if node not in online]

    def exchange(self, sites: list[str], order: bytes) -> dict[str, tuple[bytes, str]]:
        offline = self.offline()
        replies = {site: (b"", "It is not connected.") for site in sites if site in offline}
        asked = {self._nodes[site]: site for site in sites if site not in offline}
        messages = [
            Message(records.pack(order, site=site), dst_node_id=node, message_type="train", ttl=self._timeout)
            for node, site in asked.items()
        ]
        waiting = set(self._grid.push_messages(messages)) if messages else set()
        deadline = time.monotonic() + self._timeout
        while waiting and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            for reply in self._grid.pull_messages(waiting):
                waiting.discard(reply.metadata.reply_to_message_id)
                # The SuperLink itself answers for a node that has gone offline.
                for message in messages:
                    if message.metadata.message_id == reply.metadata.reply_to_message_id:
                        replies[asked[message.metadata.dst_node_id]] = _reply_of(reply)
        late = (b"", f"It didn't answer within {self._timeout} seconds.")
        return {site: replies.get(site, late) for site in sites}


def open_server(settings: ServerSettings, folder: Scratch) -> _engine.Server:
    return _engine.Server(settings.flags, list(settings.sites), str(settings.experiment), str(folder.path))


def serve(grid: Grid, context: Context) -> None:
    settings = ServerSettings.read(Path(str(context.run_config["config"])))
    state = ServerState(settings)
    state.begin()
    sites = _Sites(grid, state.nodes(), settings.timeout)
    if offline := sites.offline():
        state.log(f"Waiting up to {settings.wait} seconds for: {', '.join(offline)}.")
    deadline = time.monotonic() + settings.wait
    while sites.offline() and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)

    folder = Scratch()
    try:
        open_server(settings, folder).serve(sites.exchange, lambda line: state.log(decoded(line)))
        state.end("")
    except _engine.InputError as error:
        state.end(str(error))


app.main()(serve)
