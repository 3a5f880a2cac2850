"""Decoding, ink finding and inference. Import the modules by name: this one stays light."""

import os

# Otherwise onnxruntime keeps a device id and reports to Microsoft. Workers inherit this.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
