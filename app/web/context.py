"""The lab that the current request belongs to."""

from flask import current_app

from catlab.app.store.lab import Lab
from catlab.app.web.config import ServerConfig


def current_lab() -> Lab:
    return current_app.extensions["catlab"]


def server_config() -> ServerConfig:
    return current_app.config["CATLAB"]
