"""Text from attributes and symbols is shown as text by everything that draws it. The capture is simulated."""

from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from pdflatex import needs_tikz, typeset_body
from stated_captures import write_stated

ATTACKS = [
    r"\input{absent}}; \end{tikzpicture} % $ # & ^^5c",
    '</title></script><script id="ran">1</script><img src=x onerror=1>]]><!--',
    "a;b 99\nforged 77\r\x1b[2J\x85\u2028\uffff",
]
THREAD = {"process": 7, "tid": 7}
REQUESTS = ["flame_graph", "flame_graph:threads", "flame_graph:by=operator", "flame_graph:by=range",
            "cpu_sample_sum:by=function+module", "operator_sum:by=shape"]  # fmt: skip


@pytest.fixture
def hostile(gpuan, path):
    views = {view: [] for view in ["cpu_samples", "operators", "ranges", "api_calls", "kernels"]}
    views["processes"] = [{"process": 7, "name": ATTACKS[2]}]
    views["threads"] = [THREAD | {"name": ATTACKS[2]}]
    for number, text in enumerate(ATTACKS, 1):
        host = THREAD | {"start_ns": 1000 * number, "duration_ns": 500}
        stack = [["main", "app", None, None], [text, text, text, 1]]
        attributes = dict.fromkeys([text, "Input Dims", "Input type", "Collective name"], text)
        views["cpu_samples"].append(THREAD | {"start_ns": 1000 * number, "stack": stack, "stack_extent": "whole"})
        views["ranges"].append(host | {"name": text, "style": "PushPop", "attributes": attributes, "stack": stack})
        views["operators"].append(host | {"name": text, "from_range": 0, "attributes": attributes})
        views["api_calls"].append(host | {"duration_ns": 9, "symbol": "cudaLaunchKernel", "correlation": number})
        views["kernels"].append({
            "start_ns": 1000 * number + 20, "duration_ns": 100, "process": 7, "device": 0, "stream": 7,
            "correlation": number, "name": "ncclDevKernel_Generic",
            "attributes": attributes,
        })  # fmt: skip
    return write_stated(path, gpuan.run("schema", "--sql").out, views)


def drawn(gpuan, capture, request, form):
    return gpuan.run("stats", "-q", "-r", request, "-f", form, capture).out


@pytest.mark.parametrize("request_, frames, weight", [(REQUESTS[0], 3, 1), (REQUESTS[1], 3, 1), (REQUESTS[2], 2, 100)])
def test_a_symbol_makes_one_frame_of_one_folded_stack(gpuan, hostile, request_, frames, weight):
    lines = drawn(gpuan, hostile, request_, "folded").splitlines()  # which splits at every sort of line end
    assert [(line.count(";") + 1, line.rpartition(" ")[2]) for line in lines] == [(frames, str(weight))] * len(ATTACKS)
    assert "\x1b" not in "".join(lines)


@pytest.mark.parametrize("request_", REQUESTS)
def test_svg(gpuan, hostile, request_):
    root = ElementTree.fromstring(drawn(gpuan, hostile, request_, "svg"))
    assert not {"script", "img"} & {element.tag.rpartition("}")[2] for element in root.iter()}
    assert "</title></script>" in "".join(root.itertext()).lower()


@needs_tikz
def test_tikz(gpuan, hostile):
    body = "\\clearpage\n".join(drawn(gpuan, hostile, request, "tikz:width=320") for request in REQUESTS)
    pages = typeset_body(gpuan.folder, "tikz", body).split("\f")[:-1]
    assert ["input{absent}" in page.lower() for page in pages] == [True] * len(REQUESTS)


class Markup(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.attributes, self.text = set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.attributes |= set(attrs)

    def handle_data(self, data):
        self.text += data


def test_the_page(gpuan, hostile):
    markup = Markup(gpuan.export("html", hostile).read_text())
    assert not {("id", "ran"), ("onerror", "1")} & markup.attributes
    assert ATTACKS[1] in markup.text
