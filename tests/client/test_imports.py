import os
import subprocess
import sys

USE = "import inkdigit, numpy; inkdigit.Client({!r}).classify_one(numpy.zeros((9, 9), 'uint8'))"


def modules_after(code):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    return set(subprocess.check_output(command, text=True).split())


def test_importing_the_package_loads_nothing_heavy():
    heavy = {"asyncio", "cv2", "grpc", "numpy", "onnxruntime", "PIL"}
    assert modules_after("import inkdigit") & heavy == set()


def test_the_classify_command_loads_no_numpy_until_it_needs_the_engine():
    assert "numpy" not in modules_after("import inkdigit.cli.classify")


def test_a_remote_client_loads_neither_onnxruntime_nor_opencv(shared_server):
    modules = modules_after(USE.format(shared_server.address))
    assert modules & {"cv2", "grpc", "onnx", "onnxruntime"} == {"grpc"}


def test_an_embedded_client_does_not_load_grpc():
    assert modules_after(USE.format(None)) & {"grpc", "onnxruntime"} == {"onnxruntime"}


def test_onnxruntime_keeps_no_telemetry(tmp_path):
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    bare = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    subprocess.run([sys.executable, "-c", USE.format(None)], env=bare | home, check=True)
    assert list(tmp_path.iterdir()) == []
