"""A grpcio server whose handler does nothing: the ceiling for unary calls in Python."""

import sys
from concurrent.futures import ThreadPoolExecutor

import grpc

if __name__ == "__main__":
    methods = {"Classify": grpc.unary_unary_rpc_method_handler(lambda request, context: b"")}
    server = grpc.server(ThreadPoolExecutor(4))
    server.add_registered_method_handlers("inkdigit.v1.Inkdigit", methods)
    server.add_insecure_port(sys.argv[1])
    server.start()
    server.wait_for_termination()
