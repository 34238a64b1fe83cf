"""Nothing leaves the machine but the models' download. The tests with real servers watch for it too."""

import os
import re
import subprocess
import sys
from pathlib import Path

from service_support import PATIENCE_S

OPT_OUTS = ("CI", "HF_HUB_DISABLE_TELEMETRY", "DISABLE_TELEMETRY", "DO_NOT_TRACK", "HF_HUB_OFFLINE")


def run_watched(code, folder):
    """As a new user, who has opted out of nothing. OpenVINO would also keep quiet in CI."""
    environment = {name: value for name, value in os.environ.items() if name not in OPT_OUTS}
    (home := folder / "home").mkdir()
    watch = f"import pathlib, rigged; rigged.keep_to_this_machine(pathlib.Path({str(folder)!r}))\n"
    return subprocess.run(
        [sys.executable, "-c", watch + code],
        env=environment | {"HOME": str(home), "HF_HOME": str(folder / "hub")},
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )


def test_the_watch_notices_a_look_up_of_another_machine(tmp_path):
    run_watched("import sys; sys.audit('socket.getaddrinfo', 'example.invalid', 443, 0, 0, 0)", tmp_path)
    assert (tmp_path / "reached").read_text() == "example.invalid"


def test_converting_and_running_a_network_with_openvino_reports_nothing(tmp_path):
    result = run_watched(
        "import sys\nfrom storyreel_models.runtime.engines import ov, torch\n"
        "model = ov.convert_model(torch.nn.Linear(2, 2), example_input=torch.zeros(1, 2))\n"
        "ov.Core().compile_model(model, 'CPU')(torch.zeros(1, 2).numpy())\n"
        "print([name for name, module in sys.modules.items() if module and 'openvino_telemetry' in name])",
        tmp_path,
    )
    assert result.stdout == "[]\n", result.stderr
    assert not (tmp_path / "reached").exists()
    assert not (tmp_path / "home" / "intel").exists()


def test_a_download_tells_the_hub_only_which_library_asks(tmp_path):
    result = run_watched(
        "from storyreel.cli import app\n"
        "app(['fetch-models', '--help'], standalone_mode=False)\n"
        "from huggingface_hub import constants, utils\n"
        "print(constants.HF_HUB_DISABLE_TELEMETRY, utils.build_hf_headers(token=False)['user-agent'])",
        tmp_path,
    )
    assert re.search(r"^True \S+; hf_hub/\S+; python/[^;]+\Z", result.stdout, re.MULTILINE), result.stderr
    assert not (tmp_path / "reached").exists()
