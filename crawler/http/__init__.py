"""The one place that makes HTTP clients. Whatever goes wrong on the network comes back as a value."""

from crawler.http.answer import Answer, Failure
from crawler.http.blocking import BlockingClient
from crawler.http.client import Client
from crawler.http.request import Request

__all__ = ["Answer", "BlockingClient", "Client", "Failure", "Request"]
