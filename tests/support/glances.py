"""Looks straight into an instance's MongoDB, to learn when a call to its API is worth making.

A call makes five or more queries. A glance proves nothing: tests assert on the API.
"""

from contextlib import suppress

import pymongo
from pymongo.errors import PyMongoError

_DATABASES = {}


def watch(server, mongo_url):
    client = pymongo.MongoClient(mongo_url, uuidRepresentation="standard", connect=False)
    _DATABASES[server] = client.get_default_database()


def forget(server):
    if (database := _DATABASES.pop(server, None)) is not None:
        with pymongo.timeout(0.1):
            database.client.close()


def may_have(server, collection, where):
    """False only if the server's database is known, answers, and has no such row."""
    if (database := _DATABASES.get(server)) is not None:
        with suppress(PyMongoError), pymongo.timeout(1):
            return database[collection].find_one(where, ["_id"]) is not None
    return True
