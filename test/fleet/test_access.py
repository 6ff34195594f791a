"""Who may see and steer. Every request here goes to a console of the test's own, on loopback."""

import pytest

from agv_core.errors import InputError
from agv_fleet.console.access import Access, read_certificate
from agv_fleet.console.api.contract import operations_of, read_document
from agv_fleet.console.tokens import Holder, add_token, read_tokens

from support.console import running_fleet


def test_other_host_names_and_origins_are_refused_and_change_nothing(api):
    own = api.address.rstrip("/")
    for headers in (
        {"Host": "rebound.example"},
        {"Host": "[bad"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
    ):
        assert api.send("GET", "/", **headers).status == 403
        assert api.send("PUT", "/api/alarm", {"raised": True}, **headers).status == 403
    assert api.send("PUT", "/api/alarm", {"raised": True}, Origin=own.rpartition(":")[0] + ":1").status == 403
    assert api.get("/api/commands") == []
    assert api.send("PUT", "/api/alarm", {"raised": True}, Origin=own).status == 200
    page = api.send("GET", "/", Host="localhost")
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_every_operation_needs_a_token_with_the_right_for_it(tmp_path):
    file = tmp_path / "tokens"
    viewer, operator = (f"Bearer {add_token(file, Holder(*it))}" for it in (("anna", "view"), ("wms", "operate")))
    assert viewer.split()[1] not in file.read_text()
    with running_fleet(tokens=read_tokens(file), host_names=("Fleet.example",)) as (api, _):
        for operation in operations_of(read_document(needs_token=True)):
            path = operation.route.replace(":[^/]+}", "").replace("{", "")
            if operation.name != "get_session":
                assert api.send(operation.method, path).status == 401
                assert api.send(operation.method, path, Authorization="Bearer wrong").status == 401
                status = api.send(operation.method, path, Authorization=viewer).status
                assert status in ((200, 404) if operation.method == "GET" else (403,))
        assert api.get("/api/session") == {"kind": "simulation", "right": None}
        reply = api.send("PUT", "/api/alarm", {"raised": True}, Authorization=operator, Host="fleet.example:80")
        assert reply.body["author"] == "wms"
        assert api.send("GET", "/api/robots", Authorization=operator, Host="other.example").status == 403


@pytest.mark.parametrize("settings", [{"address": "0.0.0.0"}, {"address": "::"}, {"host_names": ("fleet.example",)}])
def test_it_will_not_be_reachable_from_other_hosts_without_tokens(settings):
    with pytest.raises(InputError, match="needs --tokens"):
        Access(**settings)


def test_a_bad_file_of_tokens_or_certificate_is_explained(tmp_path):
    file = tmp_path / "tokens"
    add_token(file, Holder("wms", "operate"))
    with pytest.raises(InputError, match="already"):
        add_token(file, Holder("wms", "view"))
    with pytest.raises(InputError, match="PEM"):
        read_certificate(file)
    file.write_text(file.read_text() + "# a comment\nanna admin 123\n")
    with pytest.raises(InputError, match="line 3"):
        read_tokens(file)
