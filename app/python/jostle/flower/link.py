"""Flower's SuperLink, with all but the sites' part of it closed to other machines.

The SuperLink takes orders to register nodes and to start runs on the port that the sites use, and asks for no
password. Whoever could give those orders could run any code at every site.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from flwr.superlink import extensions
from flwr.superlink.cli.flower_superlink import flower_superlink
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse

Application = Callable[[Any, Any, Any], Awaitable[None]]


def _is_allowed(scope: dict[str, Any]) -> bool:
    if scope["type"] == "lifespan" or scope["path"].startswith("/v1/fleet/"):
        return True
    # A connection from this machine to one of its own addresses comes from that address.
    return bool(scope.get("client") and scope["client"][0] == scope["server"][0])


def _guarded(app: Application) -> Application:
    async def guard(scope: Any, receive: Any, send: Any) -> None:
        refusal = PlainTextResponse("Only the server's own machine may ask this.", status_code=403)
        await (app if _is_allowed(scope) else refusal)(scope, receive, send)

    return guard


if __name__ == "__main__":
    _own_middleware = extensions.get_middleware
    vars(extensions)["get_middleware"] = lambda: (Middleware(_guarded), *_own_middleware())
    flower_superlink()
