from tests.server import facecca


def test_an_output_that_cannot_be_written_is_refused_before_the_work(tmp_path, save):
    save("people/Ada/1.jpg", b"reading this photo would print a line")
    command = "calibrate", tmp_path / "people", "--engine", "classic", "--out"

    done = facecca(*command, tmp_path / "absent/prior.npz", forked=True)
    assert done.returncode == 1
    assert done.stderr == f"facecca: There is no folder {tmp_path / 'absent'}.\n"

    done = facecca(*command, tmp_path, forked=True)
    assert (done.returncode, "is a directory" in done.stderr) == (2, True)
