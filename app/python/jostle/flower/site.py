"""The ClientApp. The SuperNode's configuration names the site's file, as `config="site.toml"`."""

import sys
from pathlib import Path

from flwr.app import Context, Message
from flwr.clientapp import ClientApp

from jostle import _engine
from jostle.flags import decoded
from jostle.flower import records
from jostle.flower.settings import SiteSettings
from jostle.scratch import Scratch

app = ClientApp()


def answer(message: Message, context: Context) -> Message:
    folder = Scratch()
    try:
        settings = SiteSettings.read(Path(str(context.node_config["config"])))
        site = _engine.Site(settings.flags, records.text_of(message.content, "site"))
        payload, warnings = site.answer(records.payload_of(message.content), str(folder.path))
    except _engine.InputError as error:
        print(f"jostle-flower: This site can't take part. {error}", file=sys.stderr, flush=True)
        return Message(records.pack(b"", failure=str(error)), reply_to=message)
    for warning in warnings:
        print(f"warning: {decoded(warning)}", file=sys.stderr, flush=True)
    return Message(records.pack(payload), reply_to=message)


# The engine's order says whether to train or to score, so one kind of message serves for both.
app.train()(answer)
