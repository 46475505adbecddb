"""Runs the standard library's socket servers in a thread that sleeps until it has a caller."""

import socket
import threading


def start_serving(server):
    # By default it would wake at intervals to see whether it should stop.
    threading.Thread(target=server.serve_forever, args=[None], daemon=True).start()


def stop_serving(server):
    if server.fileno() != -1:
        server.socket.shutdown(socket.SHUT_RDWR)  # This wakes the thread.
        server.shutdown()
        server.server_close()
