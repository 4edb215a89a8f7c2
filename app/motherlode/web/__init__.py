"""The web page, which uses only the public API."""

from fastapi import FastAPI
from fastapi.responses import RedirectResponse


def mount(app: FastAPI) -> None:
    """Serve the page at `/`. Called last, after every route of the API."""
    app.add_route("/", lambda _: RedirectResponse("/docs"), include_in_schema=False)
