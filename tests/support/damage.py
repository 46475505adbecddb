"""Damages objects in a stack's bucket, as a failing disk or a careless operator would."""

from contextlib import contextmanager


def flip(data, at):
    at %= len(data)
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


DAMAGE = {
    "missing": lambda _: None,
    "cut_short": lambda data: data[:-9],
    "changed": lambda data: flip(data, len(data) // 3),
}


def damage_object(stack, key, damage):
    """`damage` gives the new bytes, or None to delete the object. Returns the old bytes."""
    s3, place = stack.s3(), {"Bucket": "crawlyard", "Key": key}
    original = s3.get_object(**place)["Body"].read()
    if (data := damage(original)) is None:
        s3.delete_object(**place)
    else:
        s3.put_object(**place, Body=data)
    return original


@contextmanager
def damaged(stack, key, problem):
    """The object is restored afterwards."""
    original = damage_object(stack, key, DAMAGE[problem])
    yield
    stack.s3().put_object(Bucket="crawlyard", Key=key, Body=original)


def keys_in(stack, org, folder):
    return [it for it in stack.stored_objects(org.id) if it.startswith(f"{org.id}/{folder}/")]
