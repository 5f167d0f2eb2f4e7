"""Responses and redirects."""

import re
import time

from tests.audit.cases.case import Fault, NearMiss
from tests.audit.markup import GONE, PNG, a, html, one
from tests.support.server import Reply, in_turn, redirect


def slow(handler):
    time.sleep(0.2)
    return html()


def hang_up(handler):
    return None


def answering(*statuses):
    return lambda: {"/p": in_turn(*(Reply(html(), status) for status in statuses))}


def turning_into(text):
    return lambda: {"/p": in_turn(html("A page that has something of its own to say, in enough words."), html(text))}


def refreshing(content):
    return one(head=f'<meta http-equiv="refresh" content="{content}">')


SOUND_FRAGMENTS = a("/q#%C3%A9") + a("/q#top") + a("#") + a("/q#!/x") + a("/q#n")
TWO_HOPS = {"/p": redirect("/q_"), "/q_": redirect("/")}

GUESS = '<script>// <a href="/q_">Old</a></script>'

CASES = [
    Fault("broken-link-in-script", one(GUESS) | {"/q_": GONE}, {"/q_": "HTTP 404"}),
    NearMiss("broken-link-in-script", one(GUESS.replace("/q_", "/q/:id"))),
    NearMiss("broken-link", one(GUESS), {"/p": 200, "/q_": 404}),
    NearMiss("server-error", one(GUESS) | {"/q_": Reply(status=500)}, {"/p": 200, "/q_": 500}),
    Fault("broken-link", {"/p": GONE}, {"/p": "HTTP 404"}),
    NearMiss("broken-link", one('<form action="/search_"></form>'), {"/p": 200, "/search_": 404}),

    Fault("server-error", {"/p": Reply(status=500)}, {"/p": "HTTP 500 on the last of 3 tries"}),
    NearMiss("server-error", {"/p": GONE}, {"/p": 404}),

    Fault("no-response", {"/p": hang_up}, {"/p": "the connection was closed before the answer was complete"}),
    NearMiss("no-response", {"/p": Reply(status=500)}, {"/p": 500}),

    Fault("broken-resource", one('<video src="/v_"></video>'), {"/v_": "HTTP 404"}),
    NearMiss("broken-resource", one('<img src="{other}/403">'), {"{other}/403": 403}),

    Fault("broken-external-link", one(a("{other}/404")), {"{other}/404": "HTTP 404"}),
    NearMiss("broken-external-link", one(a("{other}/403")), {"{other}/403": 403}),

    Fault("unverified-external-link", one(a("{other}/403")), {"{other}/403": "HTTP 403"}),
    NearMiss("unverified-external-link", one(a("{other}/404")), {"{other}/404": 404}),

    Fault("broken-fragment", one(a("/q#no")) | {"/q": html('<p id="yes">')}, {"/q#no": 'the page has no id "no"'}),
    NearMiss("broken-fragment", one(SOUND_FRAGMENTS) | {"/q": html('<p id="é"><a name="n">')}, {"/p": 200, "/q": 200}),

    Fault("soft-404", one(h1="<h1>Oops! That page can’t be found.</h1>"),
          {"/p": 'it answers 200 but says "Oops! That page can’t be found."'}),
    NearMiss("soft-404", one(title="How to handle 404 Not Found errors")),

    Fault("error-page", turning_into(""), {"/p": 'it now shows 1 word under "Heading"'}, nights=2),
    NearMiss("error-page", turning_into("A shorter text has taken its place."), nights=2),

    Fault("empty-page", {"/p": Reply("")}, {"/p": "the body is empty"}),
    NearMiss("empty-page", {"/p": html('<img src="/i_">', h1=""), "/i_": PNG}),

    Fault("slow-response", {"/p": slow}, {"/p": re.compile(r"\d+\.\d s, and \d+\.\d s the time before")}, nights=2,
          settings={"audit.rules.slow-response": {"limit": 0.1, "ignore": ["/$"]}}),
    NearMiss("slow-response", {"/p": slow}, settings={"audit.rules.slow-response.limit": 0.1}),
    NearMiss("slow-response", one(), settings={"audit.rules.slow-response.limit": 0.9}),

    Fault("flaky-page", answering(500, 200), {"/p": "it answered on try 2"}),
    NearMiss("flaky-page", answering(500, 500), {"/p": 500}),

    Fault("link-to-redirect", {"/p": redirect("/")}, {"/p": "HTTP 301 → {site}/"}),
    NearMiss("link-to-redirect", one('<img src="/r_">') | {"/r_": redirect("/i_"), "/i_": PNG}, {"/r_": 301}),

    Fault("redirect-chain", TWO_HOPS, {"/p": "HTTP 301 → {site}/q_ → {site}/"}),
    NearMiss("redirect-chain", {"/p": redirect("/")}, {"/p": 301}),

    Fault("redirect-loop", {"/p": redirect("/q_"), "/q_": redirect("/p")},
          {"/p": "HTTP 301 → {site}/q_ → {site}/p", "/q_": "HTTP 301 → {site}/p → {site}/q_"}),
    NearMiss("redirect-loop", TWO_HOPS, {"/p": 301, "/q_": 301}),

    Fault("redirect-to-error", {"/p": redirect("/q_")}, {"/p": "HTTP 301 → {site}/q_: HTTP 404"}),
    NearMiss("redirect-to-error", {"/p": redirect("{other}/403")}, {"/p": 301, "{other}/403": 403}),

    Fault("temporary-redirect", {"/p": redirect("/", 302)}, {"/p": "HTTP 302 → {site}/"}),
    NearMiss("temporary-redirect", {"/p": redirect("/", 308)}, {"/p": 308}),

    Fault("meta-refresh", refreshing("3;url=/"), {"/p": "to {site}/ after 3 s"}),
    NearMiss("meta-refresh", refreshing("300")),
]  # fmt: skip
