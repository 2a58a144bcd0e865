"""`facecca serve`, `key`, `check` and `models fetch`, as a user runs them."""

import os
import pty
import re
import signal
import subprocess
import sys

import httpx
import pytest

from tests.faces import encode, photo
from tests.server import FACECCA, environment, facecca

ADA = encode(photo(1, 1))


def complaint(run):
    """The one line of a command that failed."""
    assert (run.returncode, run.stdout) == (1, "")
    [line] = run.stderr.splitlines()
    return line


def test_the_command_line_loads_nothing_slow():
    slow = "{'numpy', 'fastapi', 'pydantic', 'cv2', 'PIL', 'httpx', 'rich'} & set(sys.modules)"
    script = f"import sys, app.cli.main; assert not (slow := {slow}), slow"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_commands_that_only_talk_to_a_server_do_not_load_numpy():
    modules = "app.cli.client.connection, app.cli.client.enroller, app.cli.client.updater"
    script = f"import sys, {modules}; assert 'numpy' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_is_clean_and_a_restart_keeps_the_key_and_the_people(serve, how):
    server = serve(api_key=None)
    key = server.key
    assert facecca("key", "--data", server.data).stdout == f"{key}\n"
    assert (server.data / "owner.key").stat().st_mode & 0o777 == 0o600
    server.enrol("Ada", ADA)
    assert server.stop(how) == 0
    assert (server.data / "galleries/default/model.npz").exists()
    server.start()
    assert server.key == key
    assert server.identify(ADA).json()["faces"][0]["label"] == "Ada"


def test_a_terminal_gets_a_console_link_without_the_key(tmp_path):
    screen, terminal = pty.openpty()
    command = [FACECCA, "serve", "--port", "0", "--data", tmp_path, "--engine", "paper"]
    with subprocess.Popen(command, env=environment(), stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        try:
            shown = b""
            while b"/identify" not in shown:
                shown += os.read(screen, 4096)
            url, token = re.search(r"(http://127.0.0.1:\d+)/#link=(\S+)", shown.decode()).groups()
            answer = httpx.post(
                f"{url}/links/redeem", headers={"x-api-key": token}, trust_env=False
            )
        finally:
            process.kill()
            os.close(screen)
    key = (tmp_path / "owner.key").read_text().strip()
    assert answer.json()["key"] == key != token
    assert f"curl -H 'x-api-key: {key}'" in shown.decode()


def test_without_the_networks_a_new_folder_runs_on_classic_and_says_so(serve, tmp_path):
    server = serve(engine="auto", models=tmp_path / "none")
    health = server.client().get("/health").json()
    assert health["engine"] == "classic"
    assert "facecca models fetch" in health["notice"]
    assert "facecca models fetch" in server.log


def test_a_change_of_engine_shows_progress_and_keeps_everyone(serve):
    server = serve(engine="paper")
    server.enrol("Ada", ADA)
    server.restart(engine="classic")
    assert '"event": "relearning"' in server.log
    answer = server.identify(ADA).json()
    assert (answer["model"]["engine"], answer["faces"][0]["label"]) == ("classic", "Ada")


def test_what_stops_a_start_is_told_in_one_line(server, tmp_path):
    def start(**settings):
        usual = {"data": tmp_path / "data", "port": 0, "engine": "paper"}
        return complaint(facecca("serve", forked=True, **usual | settings))

    assert "Another facecca process" in start(data=server.data)
    assert f"port {server.port}" in start(port=server.port)
    assert "facecca models fetch" in start(engine="deep", models=tmp_path)
    assert "FACECCA_API_KEY" in start(database_url="postgresql:///unused")
    assert "FACECCA_MAX_FILES" in start(max_files="many")
    assert "TLS" in start(tls_cert=__file__)
    assert "two words" not in start(api_key="two words")


def test_a_wrong_value_is_blamed_on_the_option_or_the_variable_that_gave_it():
    fetch = "models", "fetch"
    assert "option --network is" in complaint(facecca(*fetch, "--network", "none", forked=True))
    assert "setting FACECCA_NETWORK is" in complaint(facecca(*fetch, network="none", forked=True))


def test_a_damaged_person_stops_the_start_until_check_sets_it_aside(serve):
    server = serve()
    server.enrol(["Ada", "Grace"], ADA, encode(photo(5, 1)))
    server.stop()
    assert facecca("check", data=server.data, forked=True).stdout == "Nothing is damaged.\n"
    victim = min(server.data.glob("galleries/default/people/*.npz"))
    victim.write_bytes(victim.read_bytes()[:500])

    assert victim.name in complaint(facecca("serve", forked=True, **server.settings))
    found = facecca("check", data=server.data, forked=True)
    assert (found.returncode, victim.name in found.stdout, victim.exists()) == (1, True, True)
    repaired = facecca("check", "--set-aside", data=server.data, forked=True)
    assert (repaired.returncode, repaired.stdout.splitlines()[-1]) == (0, "Problems dealt with: 1.")
    assert server.start().http.get("/people").json()["total"] == 1


def test_commands_given_the_wrong_folder_say_so_and_create_nothing(tmp_path):
    absent = tmp_path / "absent"
    assert str(absent) in complaint(facecca("key", data=absent))
    assert str(absent) in complaint(facecca("check", data=absent))
    assert str(absent) in complaint(facecca("models", "fetch", models=absent))
    assert not absent.exists()
