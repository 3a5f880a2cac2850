import subprocess
import sys

# What tritonclient registers: a second library with any of these names fails to import.
TRITON = """
from google.protobuf import descriptor_pb2, descriptor_pool
for file, message in [("grpc_service.proto", "ModelInferRequest"), ("model_config.proto", "Model")]:
    proto = descriptor_pb2.FileDescriptorProto(name=file, package="inference")
    proto.message_type.add(name=message)
    descriptor_pool.Default().Add(proto)
import inkdigit.remote
from inkdigit_proto.v1.inkdigit_pb2 import DESCRIPTOR
print(DESCRIPTOR.name, DESCRIPTOR.package)
"""


def test_client_imports_beside_the_symbols_of_tritonclient():
    output = subprocess.check_output([sys.executable, "-c", TRITON], text=True)
    assert output.split() == ["inkdigit_proto/v1/inkdigit.proto", "inkdigit.v1"]
