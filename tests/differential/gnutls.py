"""A TLS 1.2 server made of GnuTLS, for the old habits that OpenSSL cannot be given."""

import ctypes
import io
from ctypes import byref, c_char_p, c_size_t, c_uint, c_void_p
from functools import cache

_SERVER, _CERTIFICATE, _PEM, _WARNING, _UNRECOGNIZED_NAME, _CLIENT_HELLO = 1, 1, 1, 1, 112, 1
_Hook = ctypes.CFUNCTYPE(ctypes.c_int, c_void_p, c_uint, c_uint, c_uint, c_void_p)


class _Datum(ctypes.Structure):
    _fields_ = [("data", c_char_p), ("size", c_uint)]


@cache
def _library():
    return ctypes.CDLL("libgnutls.so.30")  # apt needs it, so Debian always has it.


def _call(name, *arguments):
    if (result := getattr(_library(), f"gnutls_{name}")(*arguments)) < 0:
        raise OSError(f"gnutls_{name} gave {result}")
    return result


@_Hook
def _warn_of_name(session, *_):
    return _library().gnutls_alert_send(c_void_p(session), _WARNING, _UNRECOGNIZED_NAME)


class GnuTls:
    """Takes the place of a server's SSLContext."""

    def __init__(self, leaf, *options, warns_of_name=False, dh_bits=None):
        self._priority = ":".join(["NORMAL:-VERS-ALL:+VERS-TLS1.2", *options]).encode()
        self._warns_of_name = warns_of_name
        self._credentials = c_void_p()
        _call("certificate_allocate_credentials", byref(self._credentials))
        pems = (byref(_Datum(it, len(it))) for it in (leaf.pem, leaf.key_pem))
        _call("certificate_set_x509_key_mem", self._credentials, *pems, _PEM)
        if dh_bits:
            group = c_void_p()
            _call("dh_params_init", byref(group))
            _call("dh_params_generate2", group, dh_bits)
            _library().gnutls_certificate_set_dh_params(self._credentials, group)

    def wrap_socket(self, connection, server_side):
        session, library = c_void_p(), _library()
        _call("init", byref(session), _SERVER)
        _call("priority_set_direct", session, self._priority, None)
        _call("credentials_set", session, _CERTIFICATE, self._credentials)
        library.gnutls_transport_set_int2(session, connection.fileno(), connection.fileno())
        if self._warns_of_name:
            library.gnutls_handshake_set_hook_function(session, _CLIENT_HELLO, 1, _warn_of_name)
        _call("handshake", session)
        return _Stream(session)


class _Stream(io.RawIOBase):
    def __init__(self, session):
        self._session = session

    def readable(self):
        return True

    def readinto(self, buffer):
        room = (ctypes.c_char * len(buffer)).from_buffer(buffer)
        return _call("record_recv", self._session, room, c_size_t(len(buffer)))

    def makefile(self, mode):
        return io.BufferedReader(self)

    def sendall(self, data):
        while data:
            data = data[_call("record_send", self._session, data, c_size_t(len(data))) :]
